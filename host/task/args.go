package task

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/optzoo/optzoo/internal/usage"
)

// encodeArgs writes keyword arguments as JSON, with sorted keys. It returns nil for none.
func encodeArgs(args map[string]any) (json.RawMessage, error) {
	if len(args) == 0 {
		return nil, nil
	}
	text, err := json.Marshal(keepingFloats(args))
	if err != nil {
		return nil, usage.Errorf("args in [model] can't hold nan")
	}
	return text, nil
}

// keepingFloats copies a TOML value so that Python reads 2.0 as a float, and inf as infinite.
func keepingFloats(value any) any {
	switch value := value.(type) {
	case map[string]any:
		table := map[string]any{}
		for key, each := range value {
			table[key] = keepingFloats(each)
		}
		return table
	case []any:
		list := make([]any, len(value))
		for i, each := range value {
			list[i] = keepingFloats(each)
		}
		return list
	case float64:
		if math.IsInf(value, 0) {
			return json.Number(strconv.Itoa(int(math.Copysign(1, value))) + "e999")
		}
		return json.Number(strconv.FormatFloat(value, 'e', -1, 64))
	}
	return value
}
