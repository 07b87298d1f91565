package chart

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func TestAnyNumbersCanBeDrawn(t *testing.T) {
	awkward := []float64{
		0, 1, 1 + 1e-15, 1 + 1e-7, -1, 1e-300, 5e-324, 1e30, -1e38, math.MaxFloat64, -math.MaxFloat64,
		math.Inf(1), math.Inf(-1), math.NaN(),
	}
	random := rand.New(rand.NewPCG(1, 1))
	pick := func() float64 { return awkward[random.IntN(len(awkward))] }
	for i := range 400 {
		series := Series{Name: "a", Style: i%30 - 1, Shape: Shape(random.IntN(6)), Provisional: i%3 == 0}
		for range random.IntN(4) {
			series.Points = append(series.Points, Point{pick(), pick(), pick(), pick()})
		}
		c := Chart{X: Axis{Log: i%2 == 0}, Y: Axis{Log: i%4 < 2}, Series: []Series{series}}
		if i%5 == 0 {
			c.X.Marks = []Mark{{At: 1, Label: "one"}, {At: 0, Label: "none"}}
		}
		if c.SkipsStart = i%7 == 0; series.Shape == Bars {
			c.X.Log, c.Y = false, Axis{Named: true, Marks: []Mark{{Label: "row"}}}
		}
		if limits, err := ParseLimits(fmt.Sprintf("%g,%g", pick(), pick())); err == nil {
			c.Limit([]*Limits{nil, limits}[i%2], []*Limits{limits, nil}[i%2])
		}
		var svg strings.Builder
		if err := c.WriteSVG(&svg); err != nil {
			t.Fatal(err)
		}
		if text := svg.String(); strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
			t.Fatalf("%+v is drawn as\n%s", c, text)
		}
	}
}

func TestTicks(t *testing.T) {
	for _, test := range []struct {
		axis      Axis
		low, high float64
		want      string
	}{
		{Axis{}, 0, 1000, "0 200 400 600 800 1000"},
		{Axis{}, -0.3, 0.3, "-0.3 -0.2 -0.1 0 0.1 0.2 0.3"},
		{Axis{Whole: true}, 1, 3, "1 2 3"},
		{Axis{Log: true}, 0.3, 0.5, "0.3 0.35 0.4 0.45 0.5"},
		{Axis{Log: true}, 0.1, 3, "0.1 0.2 0.5 1 2"},
		{Axis{Log: true}, 1e-12, 1e6, "1e-12 1e-9 1e-6 0.001 1 1000 1e6"},
		{Axis{Log: true, Ceiling: 10}, 0.01, 1e30, "0.01 0.1 1 10"},
	} {
		c := Chart{Y: test.axis, Series: []Series{{Points: []Point{{Y: test.low}, {Y: test.high}}}}}
		_, y := c.scales()
		var labels []string
		for _, tick := range y.ticks() {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != test.want {
			t.Errorf("%+v from %v to %v: got %s, want %s", test.axis, test.low, test.high, got, test.want)
		}
	}
}

func TestLegendFollowsTheEndsOfTheCurves(t *testing.T) {
	key := newLegend([]Series{
		{Name: "reference", Style: Neutral, Points: []Point{{Y: 9}}},
		{Name: "low", Points: []Point{{Y: 9}, {Y: 1}}},
		{Points: []Point{{Y: 5}}},
		{Name: "high", Points: []Point{{Y: 3}, {Y: math.Inf(1)}}},
	})
	var got []string
	for _, series := range key.byEnds() {
		got = append(got, series.Name)
	}
	if want := []string{"high", "low", "reference"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPDFEmbedsItsFont(t *testing.T) {
	c := Chart{Title: "σ → 0", Series: []Series{{Name: `a) \ (b`, Points: []Point{{0, 1, 0, 2}, {1, 2, 1, 3}}}}}
	var pdf bytes.Buffer
	if err := c.WritePDF(&pdf); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"%PDF-", "/FontFile2", "%%EOF"} {
		if !bytes.Contains(pdf.Bytes(), []byte(want)) {
			t.Errorf("the file has no %s", want)
		}
	}
}

func TestFailuresAtOnePlaceDoNotOverlap(t *testing.T) {
	canvas := draw.Canvas{Rectangle: vg.Rectangle{Max: vg.Point{X: 300, Y: 200}}}
	for edge, failed := range map[vg.Length]float64{0: math.Inf(-1), 200: math.Inf(1)} {
		series := Series{Shape: Joined, Points: []Point{{X: 0, Y: 0.5}, {X: 1, Y: failed}}}
		p := painter{series: slices.Repeat([]Series{series}, 5), x: scale{high: 2}, y: scale{high: 1}}
		crosses := p.failures(canvas)
		if len(crosses) != 5 || crosses[0].at != (vg.Point{X: 150, Y: edge}) {
			t.Fatalf("got %v", crosses)
		}
		for i, f := range crosses[1:] {
			if gap := math.Abs(float64(f.at.Y - crosses[i].at.Y)); gap < crossWidth || f.at.X != 150 || !canvas.Contains(f.at) {
				t.Errorf("a cross at %v follows one at %v", f.at, crosses[i].at)
			}
		}
	}
}

// falling starts at 100, and then goes from 3 down to 1 in 20 evaluations.
func falling() Chart {
	points := []Point{{X: 0, Y: 100}}
	for i := range 20 {
		points = append(points, Point{X: float64(i + 1), Y: 3 - 2*float64(i)/19})
	}
	return Chart{Y: Axis{Log: true}, SkipsStart: true, Series: []Series{{Points: points}, {Points: points[:1]}}}
}

func TestTheRangeLeavesOutTheSpikeAndKeepsLimits(t *testing.T) {
	for _, test := range []struct {
		x, y      string
		low, high float64
	}{
		{"", "", 0.957, 3.13},
		{"", "2,50", 2, 50},
		{"", "0,4", 0, 4},
		{"", ",2", 0.974, 2},
		{"0,1", "", 2.61, 115},
		{"11,", "", 0.974, 2},
	} {
		c := falling()
		x, _ := ParseLimits(test.x)
		y, _ := ParseLimits(test.y)
		if !c.Limit(x, y) {
			t.Fatalf("%+v was refused", test)
		}
		_, got := c.scales()
		if got.Log {
			got.low, got.high = math.Pow(10, got.low), math.Pow(10, got.high)
		}
		if fmt.Sprintf("%.3g %.3g", got.low, got.high) != fmt.Sprint(test.low, test.high) {
			t.Errorf("%+v: the axis runs from %.3g to %.3g", test, got.low, got.high)
		}
	}
	if c := falling(); c.Limit(&Limits{5, 9}, &Limits{50, 200}) || c.X.limits != nil {
		t.Error("limits that hold no point were taken")
	}
}

func TestSizesAndLimitsAreRead(t *testing.T) {
	for text, want := range map[string]string{
		"3.25x2.5": "{234 180} <nil>", "5.08X5.08cm": "{144 144} <nil>", "300pt": "{300 0} <nil>", "": "want WIDTH", "3x": "want WIDTH",
		"3x2px": "want WIDTH", "-3x2": "want WIDTH", "3..1": "want WIDTH", "3x0": "height must be from 1.5", "800x600": "width must be from 2 to 50",
	} {
		if size, err := ParseSize(text); !strings.Contains(fmt.Sprintf("%.4g %v", size, err), want) {
			t.Errorf("the size %q gave %v, %v", text, size, err)
		}
	}
	for text, want := range map[string]string{
		"-1, 2e3": "{-1 2000}", ",2": "{-Inf 2}", "0,": "{0 +Inf}", "2": "want LOW", ",": "want LOW", "1,2,3": `"2,3" is not`, "nan,1": `"nan" is not`,
		"0,inf": `"inf" is not`, "1e-200,1": "is not", "2,2": "must be below", "1,1.0000000001": "too close",
	} {
		if got := fmt.Sprint(ParseLimits(text)); !strings.Contains(got, want) {
			t.Errorf("the limits %q gave %s", text, got)
		}
	}
}
