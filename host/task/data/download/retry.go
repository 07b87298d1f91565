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

// get downloads a file of the bundle, from the folder at the address base.
func (c Cache) get(ctx context.Context, b Bundle, base string, file File) ([]byte, error) {
	c.say("Fetching %s", base+file.Name)
	part := openPartial(c.Folder(b), file.Name)
	defer part.close()

	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = firstPause, 2
	furthest := len(part.bytes)
	try := func() (whole bool, err error) {
		err = c.receive(ctx, base+file.Name, file, part)
		switch {
		case err == nil:
			return true, nil
		case ctx.Err() != nil || !mayPass(err):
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

// mayPass says whether another try could end otherwise.
func mayPass(err error) bool {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.code >= http.StatusInternalServerError ||
			refused.code == http.StatusRequestTimeout || refused.code == http.StatusTooManyRequests
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted && !errors.Is(err, errTooLarge)
}

// refusal is an answer that holds no file.
type refusal struct {
	code   int
	status string
}

func (r refusal) Error() string { return "the server answered " + r.status }

// refusalOf also carries the pause that the server asks for, if it does.
func refusalOf(response *http.Response) error {
	err := refusal{response.StatusCode, response.Status}
	if seconds, failure := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); failure == nil {
		return fmt.Errorf("%w (%w)", err, backoff.RetryAfter(int(seconds)))
	}
	return err
}
