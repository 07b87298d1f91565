package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// mirror is a server on loopback that stands in for the publishers of the data, and for the Go module proxy.
type mirror struct {
	desk
	mutex sync.Mutex
	asked []string
}

func newMirror(t *testing.T, serve http.HandlerFunc) *mirror {
	m := new(mirror)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mutex.Lock()
		m.asked = append(m.asked, r.URL.Path)
		m.mutex.Unlock()
		serve(w, r)
	}))
	t.Cleanup(server.Close)
	d := newDesk(t, nil)
	m.desk = d.with("OPTZOO_MIRROR="+server.URL,
		"GOPROXY="+server.URL+"/modules", "GOMODCACHE="+d.path("modules"), "GONOPROXY=none", "GOSUMDB=off", "GOTOOLCHAIN=local")
	return m
}

func (m *mirror) requests() []string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.asked)
}

// online starts bench without --offline.
func (m *mirror) online(args ...string) *call { return m.startProgram("bench", args...) }

// proteinCSV has the form of uci-protein, which has no published checksum.
var proteinCSV = sync.OnceValue(func() string {
	var text strings.Builder
	text.WriteString("RMSD,F1,F2,F3,F4,F5,F6,F7,F8,F9\n")
	for row := range 45730 {
		fmt.Fprintf(&text, "%d,%d,2,3,4,5,6,7,8,9\n", row%7, row%5)
	}
	return text.String()
})

var trainOnProtein = []string{"train", "uci-protein", "--opt=sgd", "--steps=1"}

func TestDataArrivesOnFirstUseAndIsCheckedAtEach(t *testing.T) {
	t.Parallel()
	m := newMirror(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, proteinCSV()) })
	m.start(trainOnProtein...).exits(1, "--offline", "00265/CASP.csv", "into "+m.path("data"))
	m.online(trainOnProtein...).exits(0, "Fetching")
	m.online("data", "fetch", "uci-protein").exits(0)
	if asked := m.requests(); !slices.Equal(asked, []string{"/CASP.csv"}) {
		t.Errorf("the server was asked for %v", asked)
	}

	for _, damaged := range []string{proteinCSV()[:5000], strings.Replace(proteinCSV(), ",8,", ",1,", 1)} {
		m.write(map[string]string{"data/CASP.csv": damaged})
		if refused := m.online(trainOnProtein...).exits(2, m.path("data", "CASP.csv")+" is cut off or corrupt"); refused.stdout.Len() > 0 {
			t.Errorf("it was trained on:\n%s", &refused.stdout)
		}
	}
}

func TestABadDownloadIsNamedAndLeavesNoFile(t *testing.T) {
	t.Parallel()
	m := newMirror(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/CASP.csv":
			w.Header().Set("Content-Length", strconv.Itoa(len(proteinCSV())))
			_, _ = io.WriteString(w, proteinCSV()[:5000])
		case "/mnist/train-images-idx3-ubyte.gz", "/cifar-10-binary.tar.gz", "/ptb/ptb.train.txt":
			_, _ = io.WriteString(w, "<html>Sign in to this network</html>")
		default:
			http.NotFound(w, r)
		}
	})
	for set, cause := range map[string]string{
		"uci-protein":    "downloading CASP.csv: unexpected EOF",
		"uci-parkinsons": "downloading parkinsons_updrs.data: the server answered 404",
		"mnist":          "train-images-idx3-ubyte.gz arrived cut off or corrupt: its SHA-256",
		"ptb":            "ptb.train.txt arrived cut off or corrupt: its SHA-256",
		"cifar10":        "cifar-10-binary.tar.gz arrived cut off or corrupt: its SHA-256",
	} {
		m.online("data", "fetch", set).exits(1, cause, "To supply it by hand, download\n  https://", "into "+m.path("data"))
	}
	for _, path := range slices.Concat(m.glob("data/*"), m.glob("data/*/*")) {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			t.Errorf("%s was left behind", path)
		}
	}
	forMNIST := slices.DeleteFunc(m.requests(), func(path string) bool { return !strings.Contains(path, "mnist") && !strings.Contains(path, "petar") })
	if !strings.HasPrefix(forMNIST[0], "/modules/") {
		t.Errorf("MNIST's module was not tried first: %v", forMNIST)
	}
}

func TestCorruptImagesAreNeverTrainedOn(t *testing.T) {
	t.Parallel()
	for task, names := range map[string]string{
		"mnist-small":    "mnist/train-images-idx3-ubyte.gz train-labels-idx1-ubyte.gz t10k-images-idx3-ubyte.gz t10k-labels-idx1-ubyte.gz",
		"cifar10-lenet":  "cifar-10-batches-bin/data_batch_1.bin data_batch_2.bin data_batch_3.bin data_batch_4.bin data_batch_5.bin test_batch.bin",
		"cifar100-lenet": "cifar-100-binary/train.bin test.bin",
	} {
		d, files := newDesk(t, nil), strings.Fields(names)
		first := d.path("data", files[0])
		d.must(os.MkdirAll(filepath.Dir(first), 0o777))
		for _, name := range files {
			// One whole picture of CIFAR-10's, and so a file that is cut where a reader would not notice.
			d.must(os.WriteFile(filepath.Join(filepath.Dir(first), filepath.Base(name)), make([]byte, 1+3*32*32), 0o666))
		}
		d.start("run", "quick", "--task="+task, "--out=out").exits(2, first+" is cut off or corrupt")
		if stored := d.glob("out/trials/*"); len(stored) > 0 {
			t.Errorf("%s gave %v", task, stored)
		}
	}
}
