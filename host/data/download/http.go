package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// patience is how long a server may stay silent. A slow download has no limit while it moves.
var patience = time.Minute

var errStalled = errors.New("the server stopped sending")

func (c Cache) get(ctx context.Context, url string) ([]byte, error) {
	c.announce(url)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(patience, func() { cancel(errStalled) })
	defer watchdog.Stop()

	content, err := c.receive(ctx, url, watchdog)
	if err != nil {
		return nil, fmt.Errorf("downloading %s: %w", path.Base(url), err)
	}
	return content, nil
}

func (c Cache) receive(ctx context.Context, url string, watchdog *time.Timer) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	// Left to itself, the client would unzip a .gz file that a server labels as gzip-encoded.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	if response.ContentLength > maxBytes {
		return nil, errTooLarge
	}

	progress := mpb.New(mpb.WithOutput(c.Progress), mpb.WithWidth(40))
	defer progress.Wait()
	bar := progress.AddBar(response.ContentLength,
		mpb.PrependDecorators(decor.Name(path.Base(url))),
		mpb.AppendDecorators(decor.CurrentKibiByte("% .1f")),
		mpb.BarRemoveOnComplete())
	defer bar.Abort(true)
	return readLimited(io.TeeReader(response.Body, meter{bar, watchdog}))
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
