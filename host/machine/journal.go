package machine

import "slices"

const (
	maxCurves   = 64
	maxWarnings = 32
	// A loss this many times the first counts as diverged.
	divergence = 1e6
)

// journal is what a trial has to tell.
type journal struct {
	firstLoss float64 // the first that was above zero
	diverged  bool
	curves    map[string]float64
	warnings  []string
	tally     tally
}

// tally counts the work of one grant.
type tally struct {
	firstStep, losses  int
	lossSum, gradients float64
}

func (j *journal) noteLoss(loss float64) {
	if j.firstLoss == 0 {
		j.firstLoss = loss
	}
	j.diverged = !finite(loss) || (j.firstLoss > 0 && loss >= divergence*j.firstLoss)
	j.tally.lossSum += loss
	j.tally.losses++
}

func (m *Machine) record() {
	name := m.name()
	if m.curves[name] = m.number(); len(m.curves) > maxCurves {
		m.fail("a trial has at most %d curves", maxCurves)
	}
}

func (m *Machine) warn() {
	if text := m.name(); len(m.warnings) < maxWarnings && !slices.Contains(m.warnings, text) {
		m.warnings = append(m.warnings, text)
	}
}
