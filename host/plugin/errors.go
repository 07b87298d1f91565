package plugin

// Crash is a plugin's failure: it died, hung, flooded its output or broke the protocol.
type Crash struct {
	Cause error
	// Stderr is the end of what it printed.
	Stderr string
}

func (c *Crash) Error() string { return "the plugin failed: " + c.Cause.Error() }

func (c *Crash) Unwrap() error { return c.Cause }

// NotApplicable says that an optimizer needs what the task or the machine can't give.
type NotApplicable struct{ Reason string }

func (n *NotApplicable) Error() string { return "n/a: " + n.Reason }
