package task

import (
	"cmp"
	"encoding/json"
	"fmt"
)

// PreprocessingKey is the entry of Metadata that holds a data.Preprocessing.
const PreprocessingKey = "preprocessing"

const layersKey = "layers"

// Metadata gives what a file of the problem's weights must hold beside them to be of use.
func (p *Problem) Metadata() (map[string]string, error) {
	values := map[string]any{PreprocessingKey: p.read.preprocessing}
	if p.Model != nil {
		values[layersKey], _ = p.Task.layersFor(p.read.outputs)
	}
	metadata := map[string]string{"loss": cmp.Or(functionOf(p.Task.LossFunction), p.Loss.String())}
	for key, value := range values {
		text, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		metadata[key] = string(text)
	}
	return metadata, nil
}

// CompareAttention returns an error if a file with that metadata was trained with other settings of
// attention than the problem's. They change no weight's shape, so the file loads all the same.
func (p *Problem) CompareAttention(metadata map[string]string) error {
	var layers []string
	if p.Model == nil || json.Unmarshal([]byte(metadata[layersKey]), &layers) != nil {
		return nil //nolint:nilerr // a file from elsewhere does not tell its layers
	}
	saved, err := p.Task.plan(p.Model.Input, p.Model.Vocabulary, layers)
	if err != nil {
		return nil //nolint:nilerr // its tensors won't fit either, which loading reports
	}
	theirs, ours := saved.AttentionSettings(), p.Model.AttentionSettings()
	for i := range min(len(theirs), len(ours)) {
		if theirs[i] != ours[i] {
			return fmt.Errorf("its transformer block %d of %d was trained with %s, but this task has %s", i+1, len(theirs), theirs[i], ours[i])
		}
	}
	return nil
}
