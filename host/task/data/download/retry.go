package download

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// maxTries is how many tries in a row may bring nothing new. A download has no limit while it gains.
const maxTries = 5

// firstPause doubles with each such try.
var firstPause = 500 * time.Millisecond

// get downloads one of the bundle's files, or its archive.
func (c Cache) get(ctx context.Context, b Bundle, file File) ([]byte, error) {
	url := c.baseURL(b) + file.Name
	c.say("Fetching %s", url)
	part := openPartial(c.Folder(b), file.Name)
	defer part.close()

	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = firstPause, 2
	furthest := len(part.bytes)
	try := func() (whole bool, err error) {
		err = c.receive(ctx, url, file, part)
		switch {
		case err == nil:
			return true, nil
		case ctx.Err() != nil || isFinal(err):
			return false, backoff.Permanent(err)
		case len(part.bytes) > furthest:
			furthest = len(part.bytes)
			c.say("%s: %v; trying again", file.Name, err)
			return false, nil // the count of tries begins anew
		}
		return false, err
	}
	announce := func(err error, pause time.Duration) {
		c.say("%s: %v; trying again in %v", file.Name, err, pause.Round(100*time.Millisecond))
	}
	for whole := false; !whole; {
		var err error
		whole, err = backoff.Retry(ctx, try, backoff.WithBackOff(pauses), backoff.WithMaxTries(maxTries), backoff.WithNotify(announce))
		if err != nil {
			return nil, fmt.Errorf("downloading %s: %w", file.Name, err)
		}
	}
	part.discard()
	return part.bytes, nil
}

// isFinal says whether another try would end in the same way.
func isFinal(err error) bool {
	_, permanent := errors.AsType[*backoff.PermanentError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return permanent || untrusted || errors.Is(err, errTooLarge)
}

// refusalOf is the error for an answer that holds no file. It carries the pause that a busy server asks for, if it does.
func refusalOf(response *http.Response) error {
	err, code := fmt.Errorf("the server answered %s", response.Status), response.StatusCode
	if code < http.StatusInternalServerError && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests {
		return backoff.Permanent(err)
	}
	if seconds, failure := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); failure == nil {
		return fmt.Errorf("%w (%w)", err, backoff.RetryAfter(int(seconds)))
	}
	return err
}
