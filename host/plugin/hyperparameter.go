package plugin

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/internal/usage"
	"github.com/optzoo/optzoo/sdk/proto"
)

// Kind is the type of a hyperparameter.
type Kind string

// The kinds.
const (
	Float  Kind = "float"
	Int    Kind = "int"
	Bool   Kind = "bool"
	Choice Kind = "choice"
)

var kinds = map[proto.Kind]Kind{
	proto.Kind_KIND_FLOAT: Float, proto.Kind_KIND_INT: Int, proto.Kind_KIND_BOOL: Bool, proto.Kind_KIND_CHOICE: Choice,
}

// Hyperparameter is one setting of an optimizer.
type Hyperparameter struct {
	Name, Help, Default string
	Kind                Kind
	Role                Role
	Choices             []string
	Range               Range
	Search              *Search // nil if it is not tuned by default
}

// Search is the interval over which a number is tuned.
type Search struct {
	Low, High float64
	Log       bool
}

// Range is the values that a number may take. An end without a limit is infinite.
type Range struct {
	Low, High         float64
	LowOpen, HighOpen bool
}

// Contains reports whether x is finite and in range.
func (r Range) Contains(x float64) bool {
	aboveLow := x > r.Low || (x == r.Low && !r.LowOpen)
	belowHigh := x < r.High || (x == r.High && !r.HighOpen)
	return aboveLow && belowHigh && !math.IsInf(x, 0)
}

// String returns the range in words, as "at least 0 and below 1", or "" if it has no limits.
func (r Range) String() string {
	var limits []string
	if !math.IsInf(r.Low, 0) {
		limits = append(limits, fmt.Sprint(map[bool]string{true: "above ", false: "at least "}[r.LowOpen], r.Low))
	}
	if !math.IsInf(r.High, 0) {
		limits = append(limits, fmt.Sprint(map[bool]string{true: "below ", false: "at most "}[r.HighOpen], r.High))
	}
	return strings.Join(limits, " and ")
}

// Allowed says in words which values the hyperparameter takes.
func (h Hyperparameter) Allowed() string {
	switch h.Kind {
	case Bool:
		return "true or false"
	case Choice:
		return "one of " + strings.Join(h.Choices, ", ")
	case Int:
		return strings.TrimSpace("a whole number " + h.Range.String())
	default:
		return strings.TrimSpace("a number " + h.Range.String())
	}
}

func newHyperparameter(declared *proto.Hyperparameter) (h Hyperparameter, err error) {
	h = Hyperparameter{
		Name:    declared.GetName(),
		Help:    declared.GetHelp(),
		Kind:    kinds[declared.GetKind()],
		Role:    roles[declared.GetRole()],
		Choices: declared.GetChoices(),
		Range:   Range{Low: math.Inf(-1), High: math.Inf(1)},
	}
	if low := declared.GetLow(); low != nil {
		h.Range.Low, h.Range.LowOpen = low.GetValue(), low.GetOpen()
	}
	if high := declared.GetHigh(); high != nil {
		h.Range.High, h.Range.HighOpen = high.GetValue(), high.GetOpen()
	}
	for _, word := range append([]string{h.Name}, h.Choices...) {
		if !validName.MatchString(word) {
			return h, fmt.Errorf("%q can't be written in a spec: use %s", word, nameRule)
		}
	}
	if h.Kind == "" {
		return h, errors.New("it has no kind")
	}
	if h.Default, err = h.canonical(declared.GetDefault()); err != nil {
		return h, fmt.Errorf("its default is not allowed: %w", err)
	}
	if search := declared.GetSearch(); search != nil {
		h.Search = &Search{Low: search.GetLow(), High: search.GetHigh(), Log: search.GetLog()}
		return h, h.checkSearch()
	}
	return h, nil
}

func (h Hyperparameter) checkSearch() error {
	switch s := h.Search; {
	case h.Kind != Float && h.Kind != Int:
		return errors.New("only a number can have a search range")
	case !h.Range.Contains(s.Low) || !h.Range.Contains(s.High) || s.Low >= s.High:
		return fmt.Errorf("its search from %v to %v must rise, and each end must be %s", s.Low, s.High, h.Allowed())
	case s.Log && s.Low <= 0:
		return errors.New("a logarithmic search must start above 0")
	}
	return nil
}

// canonical checks a value, and writes it in the one way that it has.
func (h Hyperparameter) canonical(text string) (string, error) {
	const largestExactInt = 1 << 53
	switch h.Kind {
	case Choice:
		if !slices.Contains(h.Choices, text) {
			return "", usage.Unknown(h.Name, text, h.Choices)
		}
		return text, nil
	case Bool:
		if on, err := strconv.ParseBool(text); err == nil {
			return strconv.FormatBool(on), nil
		}
	case Int:
		x, err := strconv.ParseFloat(text, 64)
		if err == nil && h.Range.Contains(x) && x == math.Trunc(x) {
			if math.Abs(x) > largestExactInt {
				return "", fmt.Errorf("%s=%s is not allowed: no whole number may be beyond ±%d", h.Name, text, int64(largestExactInt))
			}
			return strconv.FormatInt(int64(x), 10), nil
		}
	case Float:
		if x, err := strconv.ParseFloat(text, 64); err == nil && h.Range.Contains(x) {
			return strconv.FormatFloat(x, 'g', -1, 64), nil
		}
	}
	return "", fmt.Errorf("%s=%s is not allowed: %s must be %s", h.Name, text, h.Name, h.Allowed())
}
