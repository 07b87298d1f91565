package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// patience is how long a server may stay silent. A slow download has no limit while it moves.
var patience = time.Minute

var (
	errStalled    = errors.New("the server stopped sending")
	errWrongRange = errors.New("the server did not send the part that was asked for")
)

// receive makes one request for what part lacks of the file.
func (c Cache) receive(ctx context.Context, url string, file File, part *partial) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(patience, func() { cancel(errStalled) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return backoff.Permanent(err)
	}
	// Left to itself, the client would unzip a .gz file that a server labels as gzip-encoded.
	request.Header.Set("Accept-Encoding", "identity")
	// Without a validator, only a published checksum would show that parts of two versions were joined.
	if len(part.bytes) > 0 && (part.validator != "" || file.SHA256 != "") {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", len(part.bytes)))
		if part.validator != "" {
			request.Header.Set("If-Range", part.validator)
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()

	switch {
	case response.StatusCode == http.StatusOK:
		part.restart(validatorOf(response))
	case response.StatusCode == http.StatusPartialContent && continues(response, part):
		c.say("%s: going on from byte %d", file.Name, len(part.bytes))
	case response.StatusCode == http.StatusPartialContent, response.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		part.restart("")
		return errWrongRange
	default:
		return refusalOf(response)
	}
	return c.readBody(response, part, watchdog)
}

// validatorOf returns what If-Range may carry, which a weak ETag may not.
func validatorOf(response *http.Response) string {
	if tag := response.Header.Get("ETag"); tag != "" && !strings.HasPrefix(tag, "W/") {
		return tag
	}
	return response.Header.Get("Last-Modified")
}

// continues says whether a response has all the rest of part's version. Some servers ignore If-Range.
func continues(response *http.Response, part *partial) bool {
	var first, last, size int
	_, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
	validator := validatorOf(response) // the answer to If-Range need not repeat a date
	return err == nil && first == len(part.bytes) && last == size-1 && (validator == part.validator || validator == "")
}

func (c Cache) readBody(response *http.Response, part *partial, watchdog *time.Timer) error {
	held, size := int64(len(part.bytes)), response.ContentLength
	if size > maxBytes-held {
		part.discard()
		return errTooLarge
	}
	if size > 0 {
		part.bytes = slices.Grow(part.bytes, int(size))
		size += held
	}
	progress := mpb.New(mpb.WithOutput(c.Progress), mpb.WithWidth(40))
	defer progress.Wait()
	bar := progress.AddBar(size,
		mpb.PrependDecorators(decor.Name(part.name)),
		mpb.AppendDecorators(decor.CurrentKibiByte("% .1f")),
		mpb.BarRemoveOnComplete())
	defer bar.Abort(true)
	bar.SetCurrent(held)
	_, err := io.Copy(io.MultiWriter(part, meter{bar, watchdog}), response.Body)
	return err
}

// meter counts the bytes that pass.
type meter struct {
	bar      *mpb.Bar
	watchdog *time.Timer
}

func (m meter) Write(chunk []byte) (int, error) {
	m.watchdog.Reset(patience)
	m.bar.IncrBy(len(chunk))
	return len(chunk), nil
}
