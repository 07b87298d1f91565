package slurm

import (
	"testing"
	"time"
)

func TestConfig(t *testing.T) {
	for text, want := range map[string]config{
		"MailProg = /bin/mail\nMaxArraySize            = 1001\nMinJobAge               = 300 sec\n": {1001, 5 * time.Minute},
		"MaxArraySize = 40001\nSchedulerParameters = bf_continue,max_array_tasks=500,defer\n":       {500, 0},
		"MaxArraySize = 0\n": {},
		"":                   {},
	} {
		if got, err := parseConfig(text); got != want || (err != nil) != (want == config{}) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}

func TestQueueStates(t *testing.T) {
	states := parseQueue("a 0 RUNNING\na 1 TIMEOUT\na 2 SUSPENDED\na 3 COMPLETING\nb 0 COMPLETED\nb 1-3%2 CANCELLED\n")
	for at, want := range map[place]struct {
		state string
		alive bool
	}{
		{"a", 0}: {"RUNNING", true},
		{"a", 1}: {"TIMEOUT", false},
		{"a", 2}: {"SUSPENDED", true},
		{"a", 3}: {"COMPLETING", true},
		{"a", 4}: {"", false},
		{"b", 0}: {"COMPLETED", false},
		{"b", 2}: {"CANCELLED", false},
	} {
		if state, alive := states.state(at); state != want.state || alive != want.alive {
			t.Errorf("%v is %q and alive: %t", at, state, alive)
		}
	}
}
