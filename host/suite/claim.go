package suite

// Claim is a statement that a report marks as holding, failing or undecided.
//
// It is made of cases: one for each of its comparisons on each of that
// comparison's tasks that the run has. A case holds when the relation holds
// between its row and every row it is set against, with differences paired by seed.
type Claim struct {
	Text string `toml:"text" json:"text"`
	// Metric is what is compared. When empty, it is each task's own metric.
	Metric   Metric   `toml:"metric" json:"metric,omitempty"`
	Relation Relation `toml:"relation" json:"relation"`
	// Margin is a difference in the metric's own unit (0.01 is one point of
	// accuracy), and Factor a ratio above 1. At most one is set. NotWorse and
	// Agree need one; for the other relations it is the least effect that counts.
	Margin  float64      `toml:"margin" json:"margin,omitempty"`
	Factor  float64      `toml:"factor" json:"factor,omitempty"`
	On      Quantifier   `toml:"on" json:"on"`
	Compare []Comparison `toml:"compare" json:"compare"`
}

// Comparison sets one row against others, or against a fixed number. Rows are named by label.
type Comparison struct {
	Row     string   `toml:"row" json:"row"`
	Against []string `toml:"against" json:"against,omitempty"`
	// Value stands in for Against: the row is compared with this number.
	Value *float64 `toml:"value" json:"value,omitempty"`
	// Tasks narrows the comparison. When empty, it covers each task that has the row.
	Tasks []string `toml:"tasks" json:"tasks,omitempty"`
}

// Relation is what a claim says of a row beside another.
type Relation string

// The relations.
const (
	Better   Relation = "better"    // better, by more than any margin
	NotWorse Relation = "not-worse" // better, or worse by less than the margin
	Agree    Relation = "agree"     // within the margin on either side
	Lower    Relation = "lower"     // lower, by more than any margin
	Higher   Relation = "higher"    // higher, by more than any margin
)

// Quantifier says how many of a claim's cases must hold.
type Quantifier string

// The quantifiers.
const (
	All  Quantifier = "all"
	Most Quantifier = "most" // more than half
)

// Published holds a paper's figures for one task, to be shown beside a run's own.
type Published struct {
	Source string `toml:"source" json:"source"`
	// Task is a task's name in the suite. A run at the default size may not have it.
	Task   string `toml:"task" json:"task"`
	Metric Metric `toml:"metric" json:"metric"`
	// Values are by row label, in the metric's unit: an accuracy is a fraction of 1.
	Values map[string]float64 `toml:"values" json:"values"`
}
