package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/mattn/go-isatty"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study"
)

// logEvery is the time between lines of progress, where there is no terminal to draw a bar on.
const logEvery = 10 * time.Second

// meter shows how far a count has come, with messages above it.
type meter struct {
	out      io.Writer
	terminal bool

	mutex       sync.Mutex
	title       string
	done, total int
	logged      time.Time
	bars        *mpb.Progress
	bar         *mpb.Bar

	// The bar reads the remark from its own goroutine, while others wait for the bar.
	remarkMutex sync.Mutex
	remark      string
}

func newMeter(out io.Writer) *meter {
	file, isFile := out.(*os.File)
	return &meter{out: out, terminal: isFile && isatty.IsTerminal(file.Fd())}
}

func (m *meter) start(title string, total int) {
	m.stop()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.title, m.done, m.total, m.logged = title, 0, total, time.Now()
	if !m.terminal || total == 0 {
		return
	}
	m.bars = mpb.New(mpb.WithOutput(m.out), mpb.WithWidth(30), mpb.WithRefreshRate(250*time.Millisecond))
	// The bar has no total of its own to complete at, so that it takes messages until stop.
	m.bar = m.bars.AddBar(0,
		mpb.PrependDecorators(decor.Name(title, decor.WCSyncSpaceR), decor.CountersNoUnit("%d/%d")),
		mpb.AppendDecorators(decor.Elapsed(decor.ET_STYLE_GO, decor.WCSyncSpaceR), decor.Any(m.lastRemark)),
	)
	m.bar.SetTotal(int64(total), false)
}

func (m *meter) lastRemark(decor.Statistics) string {
	m.remarkMutex.Lock()
	defer m.remarkMutex.Unlock()
	return m.remark
}

func (m *meter) advance(count int, remark string) {
	remark = oneLine(remark)
	m.remarkMutex.Lock()
	m.remark = remark
	m.remarkMutex.Unlock()

	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.done += count
	if m.bar != nil {
		m.bar.IncrBy(count)
	} else if time.Since(m.logged) >= logEvery {
		m.logged = time.Now()
		fmt.Fprintf(m.out, "%s %d/%d: %s\n", m.title, m.done, m.total, remark)
	}
}

func (m *meter) say(message string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	out := m.out
	if m.bars != nil {
		out = m.bars
	}
	fmt.Fprintln(out, printable(message))
}

// Warn shows a fault that the work survives.
func (m *meter) Warn(err error) { m.say("warning: " + err.Error()) }

// stop takes the bar away.
func (m *meter) stop() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.bars != nil {
		m.bar.Abort(true)
		m.bars.Wait()
		m.bars, m.bar = nil, nil
	}
}

// printable keeps text from users and plugins from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }

// studyProgress is a study.Observer.
type studyProgress struct{ *meter }

func (p *studyProgress) Begin(phase store.Phase, trials, stored int) {
	p.stop()
	p.say(fmt.Sprintf("%s trials: %d to run, %d already stored", phase, trials-stored, stored))
	p.start(string(phase), trials-stored)
}

func (p *studyProgress) Done(job *study.Job, outcome study.Outcome) {
	if result := outcome.Result; result != nil && result.Status == store.Crashed {
		p.say(fmt.Sprintf("%v: crashed: %s", job, describeCrash(result)))
	}
	p.advance(1, job.Task+", "+job.Row)
}

// describeCrash gives the cause, and the last lines of standard error. The result's file has more.
func describeCrash(result *store.Result) string {
	const shownLines = 8
	text := result.Cause
	if stderr := strings.TrimSpace(result.Stderr); stderr != "" {
		lines := strings.Split(stderr, "\n")
		text += "\n  | " + strings.Join(lines[max(0, len(lines)-shownLines):], "\n  | ")
	}
	return printable(text)
}
