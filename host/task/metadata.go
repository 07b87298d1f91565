package task

import "encoding/json"

// PreprocessingKey is the entry of Metadata that holds a data.Preprocessing.
const PreprocessingKey = "preprocessing"

// Metadata gives what a file of the problem's weights must hold beside them to be of use.
func (p *Problem) Metadata() (map[string]string, error) {
	values := map[string]any{PreprocessingKey: p.read.preprocessing}
	if p.Model != nil {
		values["layers"], _ = p.Task.layersFor(p.read.outputs)
	}
	metadata := map[string]string{"loss": p.Loss.String()}
	for key, value := range values {
		text, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		metadata[key] = string(text)
	}
	return metadata, nil
}
