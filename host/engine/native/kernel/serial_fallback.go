package kernel

import "time"

// Helpers speed up a brief job only while they have cores of their own, close to the caller's. The system
// may change either at any time, so the pool watches for two signs, and then does brief jobs alone for a while.
const (
	// A helper that loses its core holds up one job for the time of hundreds.
	stallTime      = time.Millisecond
	serialPerStall = 4

	// A core that shares no cache with the caller's takes this long to give up a line, if it has had
	// the time to fetch it. So a slow offer is stronger evidence than a fast one.
	distantTime                                          = 125 * time.Nanosecond
	slowOfferEvidence, fastOfferEvidence, enoughEvidence = 2, -1, 8
	serialWhenDistant                                    = 20 * time.Millisecond
	jobsPerTiming                                        = 7
)

// serialFallback says when the caller does every share of a brief job. That changes no result.
type serialFallback struct {
	until    time.Time // zero if it is over
	jobs     int
	evidence int // that helpers are distant
}

func (s *serialFallback) isOn() bool {
	if !s.until.IsZero() && time.Until(s.until) <= 0 {
		s.until = time.Time{}
	}
	return !s.until.IsZero()
}

// wantsTiming is true for a few of the brief jobs.
func (s *serialFallback) wantsTiming() bool {
	s.jobs++
	return s.jobs%jobsPerTiming == 0
}

// noteOffer takes the time of one write to a line that a helper polls.
func (s *serialFallback) noteOffer(took time.Duration) {
	if took < distantTime {
		s.evidence = max(s.evidence+fastOfferEvidence, 0)
	} else if s.evidence += slowOfferEvidence; s.evidence >= enoughEvidence {
		s.until, s.evidence = time.Now().Add(serialWhenDistant), 0
	}
}

// noteWait takes the time for which a helper held up a brief job.
func (s *serialFallback) noteWait(waited time.Duration) {
	if waited > stallTime {
		s.until = time.Now().Add(serialPerStall * waited)
	}
}
