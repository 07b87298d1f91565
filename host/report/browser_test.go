//go:build unix

package report_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/report"
	rt "github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/store"
)

func TestPageInChromium(t *testing.T) {
	b := startBrowser(t)
	helpers := string(read(t, filepath.Join("testdata", "inspect.js")))
	expect := func(expression, want string) {
		t.Helper()
		if got := b.evaluate("{" + helpers + "\n" + expression + "}"); got != want {
			t.Errorf("%s is %s, want %s", expression, got, want)
		}
	}

	b.open(rt.Zoo(2, 6, 8, 1))
	expect(`document.querySelectorAll("figure svg").length`, fmt.Sprint(2*(4+12)+3))
	expect(`new Set(legend(lossPlot).map(text => text.style.fill)).size`, "12")
	expect(`unreadableText()`, "[]")
	expect(`document.documentElement.scrollWidth <= innerWidth`, "true")
	expect(`point(legend(lossPlot).find(text => text.textContent === "kfac"), "pointerover")`, `["kfac"]`)
	expect(`lossPlot.querySelectorAll(".picked").length`, "1")
	expect(`point(lossPlot, "pointerleave").length`, "12")
	expect(`document.querySelector("main > section").id`, `"summary"`)
	expect(`[...document.querySelectorAll("#summary a:has(svg)")].map(link => link.hash)`, `["#task-0","#task-1"]`)
	expect(`new Set([...document.querySelectorAll("#task-0 > .plots figure")].map(figure => figure.offsetLeft)).size`, "3")
	expect(`savedFile(lossPlot)`, `"task-1-train-loss-steps.svg"`)

	b.open(rt.Example())
	expect(`[...document.querySelectorAll("#summary .verdict")].map(verdict => verdict.textContent)`, `["holds","fails","undecided"]`)
	expect(`unreadableText()`, "[]")

	b.open(rt.Refined())
	expect(`document.querySelector(".verdict").textContent`, `"not tested"`)
	expect(`unreadableText()`, "[]")

	b.open(rt.Swept())
	expect(`document.querySelectorAll("[id^=sweep] figure").length`, "4")
	expect(`unreadableText()`, "[]")

	for _, run := range []*store.Run{rt.Widths(), rt.Ladder()} {
		b.open(run)
		expect(`unreadableText()`, "[]")
	}

	b.open(rt.Named(rt.Hostile))
	expect(`document.scripts.length`, "1")
	expect(`document.querySelector("h1").textContent.includes("<script>alert(1)</script>")`, "true")
	expect(`document.documentElement.scrollWidth <= innerWidth`, "true")

	// Each page was one request, and logged no error and opened no dialog.
	want := slices.Repeat([]string{"Network.requestWillBeSent"}, 7)
	if !slices.Equal(b.notable, want) {
		t.Errorf("the pages caused %q", b.notable)
	}
}

// browser speaks Chromium's DevTools protocol over a pipe: JSON messages, each ended by a zero byte.
type browser struct {
	t       *testing.T
	in      *os.File
	out     *bufio.Reader
	session string
	calls   int
	notable []string
}

type object = map[string]any

func startBrowser(t *testing.T) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	command := exec.Command(path, "--headless", "--remote-debugging-pipe", "--window-size=1440,900",
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox") // it won't start as root otherwise
	}
	// Wait then lasts until its helper processes, which share this pipe, have left the folder too.
	command.Stderr, command.WaitDelay = io.Discard, 5*time.Second
	theirIn, in := pipe(t)
	out, theirOut := pipe(t)
	command.ExtraFiles = []*os.File{theirIn, theirOut}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	_ = theirOut.Close()
	t.Cleanup(func() {
		_ = in.Close() // this tells it to quit
		_ = command.Wait()
	})

	b := &browser{t: t, in: in, out: bufio.NewReader(out)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Network", "Runtime", "Log"} {
		b.call(domain+".enable", object{}, new(object))
	}
	return b
}

func pipe(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = reader.Close()
		_ = writer.Close()
	})
	return reader, writer
}

func (b *browser) open(run *store.Run) {
	path := filepath.Join(b.t.TempDir(), "report.html")
	if err := report.New(run).Save(path, report.HTML); err != nil {
		b.t.Fatal(err)
	}
	b.call("Page.navigate", object{"url": "file://" + path}, new(object))
	for b.evaluate(`location.protocol === "file:" && document.readyState === "complete"`) != "true" {
		time.Sleep(10 * time.Millisecond)
	}
}

// evaluate gives a script's value as JSON, or what it threw.
func (b *browser) evaluate(script string) string {
	var reply struct {
		Result struct {
			Value       json.RawMessage
			Description string
		}
	}
	b.call("Runtime.evaluate", object{"expression": script, "returnByValue": true}, &reply)
	if reply.Result.Value == nil {
		return reply.Result.Description
	}
	return string(reply.Result.Value)
}

func (b *browser) call(method string, params object, result any) {
	b.calls++
	request := object{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	encoded, _ := json.Marshal(request)
	if _, err := b.in.Write(append(encoded, 0)); err != nil {
		b.t.Fatal(err)
	}
	for {
		var message struct {
			ID            int
			Method        string
			Result, Error json.RawMessage
		}
		line, err := b.out.ReadBytes(0)
		if err != nil || json.Unmarshal(line[:len(line)-1], &message) != nil || message.Error != nil {
			b.t.Fatalf("%s: %v %s", method, err, line)
		}
		switch message.Method {
		case "Page.javascriptDialogOpening":
			b.t.Fatalf("the page opened a dialog: %s", line)
		case "Network.requestWillBeSent", "Runtime.exceptionThrown", "Log.entryAdded":
			b.notable = append(b.notable, message.Method)
		}
		if message.ID == b.calls {
			if err := json.Unmarshal(message.Result, result); err != nil {
				b.t.Fatal(err)
			}
			return
		}
	}
}
