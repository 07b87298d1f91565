package schema

import (
	"encoding/json"
	"math"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/internal/finite"
)

// Number is null where it is infinite, which JSON can't say.
type Number float64

// MarshalJSON writes null for a value that is not finite.
func (n Number) MarshalJSON() ([]byte, error) {
	if !finite.Is(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON reads null as NaN, since the infinity's sign is lost.
func (n *Number) UnmarshalJSON(text []byte) error {
	*n = Number(math.NaN())
	return json.Unmarshal(text, (*float64)(n))
}

// Bounds gives a bracket that was read its open end back.
func (b Bracket) Bounds() analysis.Bracket {
	least, _ := b.Least.Bounds()
	most, bounded := b.Most.Bounds()
	if !bounded {
		most.Median, most.High = math.Inf(1), math.Inf(1)
	}
	return analysis.Bracket{Least: least, Most: most}
}

// Bounds gives a summary that was read its open ends back. A median that was infinite stays unknown.
func (s *Summary) Bounds() (bounded stats.Summary, known bool) {
	if s == nil || !finite.Is(float64(s.Median)) {
		return bounded, false
	}
	end := func(value Number, sign int) float64 {
		if math.IsNaN(float64(value)) {
			return math.Inf(sign)
		}
		return float64(value)
	}
	return stats.Summary{Median: float64(s.Median), Low: end(s.Low, -1), High: end(s.High, 1), N: s.N}, true
}
