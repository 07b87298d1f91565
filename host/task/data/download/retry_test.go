package download

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	firstPause = time.Millisecond
	os.Exit(m.Run())
}

// reply is how a server meets one request.
type reply struct {
	// status refuses the request, unless it is 0.
	status int
	// content is served with its ranges, but the connection breaks after limit bytes, unless that is 0.
	content, tag string
	limit        int
	// ignores is a header that the server doesn't know.
	ignores string
}

// breaking passes on so many bytes, and then drops the connection.
type breaking struct {
	http.ResponseWriter
	left int
}

func (b *breaking) Write(chunk []byte) (int, error) {
	if len(chunk) <= b.left {
		b.left -= len(chunk)
		return b.ResponseWriter.Write(chunk)
	}
	_, _ = b.ResponseWriter.Write(chunk[:b.left])
	_ = http.NewResponseController(b.ResponseWriter).Flush()
	panic(http.ErrAbortHandler)
}

// serveReplies gives the replies in turn, and then the last for ever. It returns a bundle of one file, and the ranges asked for.
func serveReplies(t *testing.T, replies ...reply) (Bundle, func() []string) {
	var mutex sync.Mutex
	var ranges []string
	url := serveWith(t, func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		now := replies[min(len(ranges), len(replies)-1)]
		ranges = append(ranges, strings.TrimPrefix(cmp.Or(r.Header.Get("Range"), "all"), "bytes="))
		mutex.Unlock()
		if now.status != 0 {
			w.WriteHeader(now.status)
			return
		}
		if now.tag != "" {
			w.Header().Set("ETag", now.tag)
		}
		r.Header.Del(now.ignores)
		http.ServeContent(&breaking{w, cmp.Or(now.limit, len(now.content))}, r, "", time.Time{}, strings.NewReader(now.content))
	})
	return Bundle{Folder: "set", URL: url, Files: []File{{Name: "a"}}}, func() []string {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Clone(ranges)
	}
}

const digits, letters = "0123456789", "abcdefghij"

func TestABrokenDownloadGoesOn(t *testing.T) {
	const one, two = `"1"`, `"2"`
	cut, whole := reply{content: digits, tag: one, limit: 4}, reply{content: digits, tag: one}
	for name, c := range map[string]struct {
		replies      []reply
		sum          string
		want, ranges string
	}{
		"from where it broke":      {[]reply{cut}, "", digits, "all 4- 8-"},
		"for as long as it gains":  {[]reply{{content: digits, tag: one, limit: 1}}, "", digits, "all 1- 2- 3- 4- 5- 6- 7- 8- 9-"},
		"past a busy server":       {[]reply{{status: 503}, cut, {status: 429}, {status: 500}, whole}, "", digits, "all all 4- 4- 4-"},
		"anew without ranges":      {[]reply{cut, {content: digits, tag: one, ignores: "Range"}}, "", digits, "all 4-"},
		"anew if the file changed": {[]reply{cut, {content: letters, tag: two}}, "", letters, "all 4-"},
		"even without If-Range":    {[]reply{cut, {content: letters, tag: two, ignores: "If-Range"}}, "", letters, "all 4- all"},
		"anew if the file shrank":  {[]reply{cut, {content: "abc", tag: two, ignores: "If-Range"}}, "", "abc", "all 4- all"},
		"anew with a weak tag":     {[]reply{{content: digits, tag: "W/" + one, limit: 4}, {content: letters}}, "", letters, "all all"},
		"by a checksum alone":      {[]reply{{content: digits, limit: 4}}, sumOf(digits), digits, "all 4- 8-"},
	} {
		t.Run(name, func(t *testing.T) {
			cache := Cache{Dir: t.TempDir()}
			b, ranges := serveReplies(t, c.replies...)
			b.Files[0].SHA256 = c.sum
			wantContent(t, cache, b, c.want)
			if got := strings.Join(ranges(), " "); got != c.ranges {
				t.Errorf("asked for %s, want %s", got, c.ranges)
			}
			wantNoPart(t, cache, b)
		})
	}
}

func wantNoPart(t *testing.T, c Cache, b Bundle) {
	t.Helper()
	for _, entry := range must(os.ReadDir(c.Folder(b))) {
		if strings.HasSuffix(entry.Name(), partSuffix) {
			t.Errorf("%s was left behind", entry.Name())
		}
	}
}

func TestTriesAreCounted(t *testing.T) {
	for cause, c := range map[string]struct {
		reply
		tries int
	}{
		"404":            {reply{status: 404}, 1},
		"503":            {reply{status: 503}, maxTries},
		"unexpected EOF": {reply{content: digits, limit: 4, ignores: "Range"}, 1 + maxTries},
	} {
		b, ranges := serveReplies(t, c.reply)
		_ = wantError(t, Cache{Dir: t.TempDir()}, b, cause)
		if len(ranges()) != c.tries {
			t.Errorf("%s was tried %d times, want %d", cause, len(ranges()), c.tries)
		}
	}
}

func TestALaterProcessGoesOn(t *testing.T) {
	for content, tag := range map[string]string{digits: `"1"`, letters: `"2"`} {
		c := Cache{Dir: t.TempDir()}
		b, ranges := serveReplies(t, reply{content: digits, tag: `"1"`, limit: 4}, reply{status: 403}, reply{content: content, tag: tag})
		_ = wantError(t, c, b, "403")
		if c.Has(b) {
			t.Error("a part is taken for the file")
		}
		wantContent(t, c, b, content)
		if got := ranges(); !slices.Equal(got, []string{"all", "4-", "4-"}) {
			t.Errorf("asked for %v", got)
		}
		wantNoPart(t, c, b)
	}
}

func TestProcessesShareAPart(t *testing.T) {
	folder := t.TempDir()
	first, second := openPartial(folder, "a"), openPartial(folder, "a")
	first.restart(`"1"`)
	must(first.Write([]byte(digits[:6])))
	second.restart(`"1"`)
	must(second.Write([]byte(digits[:3])))
	must(first.Write([]byte(digits[6:8])))
	third, other := openPartial(folder, "a"), openPartial(folder, "b")
	if string(third.bytes) != digits[:8] || len(other.bytes) > 0 {
		t.Errorf("found %q and %q", third.bytes, other.bytes)
	}
	for _, part := range []*partial{first, second, third} {
		part.close()
	}
}

// canceller ends a context when it is told of a pause.
type canceller struct {
	cancel func()
	heard  string
}

func (c *canceller) Write(message []byte) (int, error) {
	if c.heard = string(message); strings.Contains(c.heard, "trying again") {
		c.cancel()
	}
	return len(message), nil
}

func TestThePauseIsTheServersAndCanBeCutShort(t *testing.T) {
	url := serveWith(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	ctx, cancel := context.WithCancel(t.Context())
	progress := &canceller{cancel: cancel}
	_, err := readAll(ctx, Cache{Dir: t.TempDir(), Progress: progress}, bundleAt(url))
	if !errors.Is(err, context.Canceled) || !strings.Contains(progress.heard, "trying again in 10m") {
		t.Errorf("got %v after %q", err, progress.heard)
	}
}
