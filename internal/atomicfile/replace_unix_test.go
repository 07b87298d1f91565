//go:build !windows

package atomicfile

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestLinksAreWrittenThrough(t *testing.T) {
	t.Chdir(t.TempDir())
	must(0, os.MkdirAll("paper/tables", 0o777))
	for link, target := range map[string]string{
		"tables":              "paper/tables",
		"paper/tables/latest": "../report.md",
		"link.md":             "tables/latest",
		"absolute.md":         must(filepath.Abs("link.md")),
	} {
		must(0, os.Symlink(target, link))
	}
	// The first write finds the target absent.
	for _, link := range []string{"link.md", "absolute.md", "tables/latest"} {
		must(0, WriteBytes(link, []byte(link)))
		wantContent(t, "paper/report.md", link)
		if must(os.Lstat(link)).Mode().Type() != fs.ModeSymlink {
			t.Errorf("%s is no longer a link", link)
		}
	}
}

func TestPathsThatTakeNoFileAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	must(0, os.Symlink("loop", "loop"))
	must(0, os.Symlink("absent/file", "astray"))
	must(0, os.Mkdir("folder", 0o777))
	for path, want := range map[string]string{
		"loop":   "writing loop: too many levels of symbolic links",
		"astray": "absent: no such file",
		"folder": "writing folder: is a directory",
	} {
		if err := WriteBytes(path, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestANewFileFollowsTheUmaskAndAnOldOneKeepsItsMode(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o007))
	path := filepath.Join(t.TempDir(), "weights")
	for _, want := range []fs.FileMode{0o660, 0o600, 0o755} {
		_ = os.Chmod(path, want) // fails the first time
		must(0, WriteBytes(path, nil))
		if got := must(os.Stat(path)).Mode(); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestAPipeIsWrittenTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	must(0, syscall.Mkfifo(path, 0o666))
	reader := must(os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0))
	defer func() { _ = reader.Close() }()
	must(0, WriteBytes(path, []byte("report")))
	if got := must(io.ReadAll(reader)); string(got) != "report" || must(os.Stat(path)).Mode().Type() != fs.ModeNamedPipe {
		t.Errorf("read %q", got)
	}
}

func TestARedirectedOutputKeepsWhatItHolds(t *testing.T) {
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer func() { _ = log.Close() }()
	stdout := os.Stdout
	os.Stdout = log
	fmt.Print("before ")
	err := WriteBytes(log.Name(), []byte("report "))
	fmt.Print("after ")
	os.Stdout = stdout
	must(0, err)
	must(0, WriteBytes(fmt.Sprintf("/dev/fd/%d", log.Fd()), []byte("more")))
	wantContent(t, log.Name(), "before report after more")
}

func TestAnUnfinishedFileIsKnownByItsName(t *testing.T) {
	dir := t.TempDir()
	// One random suffix in 100,000 is too short to be known, so one of two will do.
	known := false
	for range 2 {
		must(0, Write(filepath.Join(dir, "manifest.json"), func(io.Writer) error {
			known = known || IsPartial(must(os.ReadDir(dir))[0].Name())
			return nil
		}))
	}
	if !known || IsPartial("manifest.json") || IsPartial(".notes-20240101120000") {
		t.Error("a partial file is not told from others")
	}
}
