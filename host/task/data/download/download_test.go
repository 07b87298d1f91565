package download

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/optzoo/optzoo/internal/usage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func sumOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// serve answers on loopback with the files, by path, and counts the requests.
func serve(t *testing.T, files map[string]string) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	return serveWith(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if content, ok := files[r.URL.Path[1:]]; ok {
			fmt.Fprint(w, content)
		} else {
			http.NotFound(w, r)
		}
	}), requests
}

func serveWith(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/"
}

var plain = map[string]string{"a": "first", "b": "second"}

func bundleAt(url string) Bundle {
	return Bundle{Folder: "set", URL: url, Files: []File{{Name: "a", SHA256: sumOf("first")}, {Name: "b"}}}
}

func readAll(ctx context.Context, c Cache, b Bundle) (string, error) {
	var all string
	err := c.Read(ctx, b, func(file Content) error {
		all += string(file.Bytes)
		return nil
	})
	return all, err
}

func wantContent(t *testing.T, c Cache, b Bundle, want string) {
	t.Helper()
	if got, err := readAll(t.Context(), c, b); err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func wantError(t *testing.T, c Cache, b Bundle, parts ...string) error {
	t.Helper()
	_, err := readAll(t.Context(), c, b)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %s", err, part)
		}
	}
	return err
}

func wantEmpty(t *testing.T, folder string) {
	t.Helper()
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func gzipped(content, name string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Name = name
	must(io.WriteString(w, content))
	must(0, w.Close())
	return out.String()
}

func tarOf(prefix string, files map[string]string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for name, content := range files {
		must(0, w.WriteHeader(&tar.Header{Name: prefix + name, Size: int64(len(content))}))
		must(io.WriteString(w, content))
	}
	must(0, w.Close())
	return gzipped(out.String(), "")
}

func zipOf(prefix string, files map[string]string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, content := range files {
		must(io.WriteString(must(w.Create(prefix+name)), content))
	}
	must(0, w.Close())
	return out.String()
}

func TestFetchesOnceAndOnlyWhatIsMissing(t *testing.T) {
	url, requests := serve(t, plain)
	var progress strings.Builder
	c, b := Cache{Dir: t.TempDir(), Progress: &progress}, bundleAt(url)
	wantContent(t, c, b, "firstsecond")
	wantContent(t, c, b, "firstsecond")
	check(t, os.Remove(filepath.Join(c.Folder(b), "a")))
	wantContent(t, c, b, "firstsecond")
	if requests.Load() != 3 || !strings.Contains(progress.String(), url+"b") {
		t.Errorf("%d requests, progress %q", requests.Load(), progress.String())
	}
}

func TestOfflineSaysWhatToPutWhere(t *testing.T) {
	url, requests := serve(t, plain)
	c, b := Cache{Dir: t.TempDir(), Offline: true}, bundleAt(url)
	_ = wantError(t, c, b, "--offline", url+"a", url+"b", c.Folder(b))
	if requests.Load() != 0 {
		t.Error("asked the server")
	}
}

func TestABadDownloadLeavesNothing(t *testing.T) {
	defer func(old time.Duration) { patience = old }(patience)
	for want, handler := range map[string]http.HandlerFunc{
		"404":                          http.NotFound,
		"a arrived cut off or corrupt": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"unexpected EOF": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "5")
			fmt.Fprint(w, "fi")
		},
		"limit of 1 GiB":   func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "2000000000") },
		errStalled.Error(): func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		patience = time.Minute
		if want == errStalled.Error() {
			patience = 20 * time.Millisecond
		}
		c, b := Cache{Dir: t.TempDir()}, bundleAt(serveWith(t, handler))
		_ = wantError(t, c, b, want, b.URL+"a", c.Folder(b))
		wantEmpty(t, c.Folder(b))
	}
}

func TestCancelStopsADownload(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url := serveWith(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := readAll(ctx, Cache{Dir: t.TempDir()}, bundleAt(url)); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestDamageIsRefusedByName(t *testing.T) {
	url, _ := serve(t, plain)
	for _, name := range []string{"a", "b"} { // by the published sum, and by the recorded one
		c, b := Cache{Dir: t.TempDir()}, bundleAt(url)
		wantContent(t, c, b, "firstsecond")
		path := filepath.Join(c.Folder(b), name)
		check(t, os.Truncate(path, 4))
		if err := wantError(t, c, b, path+" is cut off or corrupt"); !usage.Is(err) {
			t.Errorf("not a usage error: %v", err)
		}
		check(t, os.Remove(path))
		wantContent(t, c, b, "firstsecond")
	}
}

func TestAFileThatTheUserBroughtIsHeldToItsFirstReading(t *testing.T) {
	c, b := Cache{Dir: t.TempDir(), Offline: true}, Bundle{Files: []File{{Name: "b"}}}
	path := filepath.Join(c.Dir, "b")
	check(t, os.WriteFile(path, []byte("6.021"), 0o666))
	wantContent(t, c, b, "6.021")

	check(t, os.WriteFile(path, []byte("6e021"), 0o666))
	if err := wantError(t, c, b, path+" is cut off or corrupt", "delete "+path+sumSuffix); !usage.Is(err) {
		t.Errorf("not a usage error: %v", err)
	}
	check(t, os.Remove(path+sumSuffix))
	wantContent(t, c, b, "6e021")
}

func TestArchives(t *testing.T) {
	for name, pack := range map[string]func(string, map[string]string) string{"set.tar.gz": tarOf, "set.zip": zipOf} {
		archive := pack("inner/", plain)
		url, _ := serve(t, map[string]string{name: archive})
		b := bundleAt(url)
		b.Archive = File{Name: name}
		wantContent(t, Cache{Dir: t.TempDir()}, b, "firstsecond")

		for want, brought := range map[string]string{
			"":                              archive,
			name + " is cut off or corrupt": archive[:len(archive)/3],
			name + " does not hold b":       pack("", map[string]string{"a": "first"}),
		} {
			c := Cache{Dir: t.TempDir(), Offline: true}
			check(t, os.WriteFile(filepath.Join(c.Dir, name), []byte(brought), 0o666))
			if want == "" {
				wantContent(t, c, b, "firstsecond")
			} else {
				_ = wantError(t, c, b, want)
			}
		}

		b.Archive.SHA256 = sumOf("another")
		c := Cache{Dir: t.TempDir()}
		_ = wantError(t, c, b, name+" arrived cut off or corrupt")
		wantEmpty(t, c.Folder(b))
	}
}

func TestFilesAtTheTopOfTheCache(t *testing.T) {
	digits := []File{{Name: "a.gz", SHA256: sumOf(gzipped("digits", "")), Unzipped: sumOf("digits")}}
	clothes := []File{{Name: "a.gz", SHA256: sumOf(gzipped("clothes", ""))}}
	c := Cache{Dir: t.TempDir(), Offline: true}
	zippedAgain := gzipped("digits", "a")
	check(t, os.WriteFile(filepath.Join(c.Dir, "a.gz"), []byte(zippedAgain), 0o666))

	wantContent(t, c, Bundle{Folder: "digits", Files: digits, Namesakes: clothes}, zippedAgain)
	if c.Has(Bundle{Folder: "clothes", Files: clothes, Namesakes: digits}) {
		t.Error("took another set's file of the same name")
	}
}

// Separate processes don't take turns, so these goroutines call download directly.
func TestDownloadsSideBySide(t *testing.T) {
	url, _ := serve(t, plain)
	c, b := Cache{Dir: t.TempDir(), Offline: true}, bundleAt(url)
	check(t, os.Mkdir(c.Folder(b), 0o777))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if err := c.download(t.Context(), b); err != nil {
				t.Error(err)
			}
			wantContent(t, c, b, "firstsecond")
		})
	}
	group.Wait()
	if left := must(os.ReadDir(c.Folder(b))); len(left) != 3 {
		t.Errorf("want a, b and b's sum; found %v", left)
	}
}

func TestModuleComesBeforeTheURL(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
	proxy, _ := serve(t, map[string]string{
		"example.test/set/@v/v1.0.0.info": `{"Version": "v1.0.0"}`,
		"example.test/set/@v/v1.0.0.mod":  "module example.test/set\n",
		"example.test/set/@v/v1.0.0.zip":  zipOf("example.test/set@v1.0.0/data/", plain),
	})
	for key, value := range map[string]string{
		"GOENV": "off", "GOPROXY": proxy, "GONOPROXY": "", "GOPRIVATE": "", "GOSUMDB": "off", "GOTOOLCHAIN": "local",
		"GOMODCACHE": t.TempDir(), "GOFLAGS": "-modcacherw",
	} {
		t.Setenv(key, value)
	}
	url, requests := serve(t, plain)
	b := bundleAt(url)
	for _, c := range []struct {
		version  string
		requests int32
	}{{"v1.0.0", 0}, {"v1.0.1", 2}} {
		b.Module = Module{Path: "example.test/set@" + c.version, Folder: "data"}
		wantContent(t, Cache{Dir: t.TempDir()}, b, "firstsecond")
		if requests.Load() != c.requests {
			t.Errorf("%s: %d requests to the URL, want %d", c.version, requests.Load(), c.requests)
		}
	}
	b.URL += "gone/"
	_ = wantError(t, Cache{Dir: t.TempDir()}, b, "go mod download", "404", b.URL+"a")
}
