package data

// preprocessingVersion changes when a field of Preprocessing changes its meaning.
const preprocessingVersion = 1

// Preprocessing says how raw data became a model's inputs and targets. With it, trained weights can be used on new data.
// Its JSON is a stored format, which docs/tasks.md defines.
type Preprocessing struct {
	Version    int   `json:"version"`
	InputShape []int `json:"input_shape"`

	// Each column gives one input, or one for each of its categories. Fill and Inputs have a value for each input.
	Columns []Column  `json:"columns,omitempty"`
	Fill    []float64 `json:"fill,omitempty"` // stands in for a missing value
	Inputs  *Scaling  `json:"inputs,omitempty"`

	ImageShape []int    `json:"image_shape,omitempty"`
	Pixels     *Scaling `json:"pixels,omitempty"` // by channel, for values from 0 to 255

	Vocabulary []int `json:"vocabulary,omitempty"` // the byte that each token stands for

	TargetColumns []string `json:"target_columns,omitempty"`
	Targets       *Scaling `json:"targets,omitempty"`
	Classes       []string `json:"classes,omitempty"` // nil where the labels are the outputs' indices
	Reconstruct   bool     `json:"reconstruct,omitempty"`
}

// Column is an input column of a table.
type Column struct {
	Name       string   `json:"name"`
	Categories []string `json:"categories,omitempty"`
}

// Scaling turns x into (x − mean) / scale, or into 0 where the scale is 0.
type Scaling struct {
	Mean  []float64 `json:"mean"`
	Scale []float64 `json:"scale"`
}

// described completes what reading and preparing have recorded.
func (e *Examples) described() *Preprocessing {
	p := e.preprocessing
	p.Version, p.InputShape, p.ImageShape, p.Reconstruct = preprocessingVersion, e.Input(), e.shape, e.recipe.Reconstruct
	if e.text != nil {
		for _, b := range e.text.alphabet {
			p.Vocabulary = append(p.Vocabulary, int(b))
		}
	}
	return &p
}
