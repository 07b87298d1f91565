package speed

import (
	"fmt"
	"testing"
)

func TestOnlyATransformersDropoutIsLeftOut(t *testing.T) {
	got := withoutTransformerDropout([]string{"dropout:p=0.1", "transformer:heads=2,dropout=0.2", "residual:out=2,dropout=0.1"})
	if want := "[dropout:p=0.1 transformer:heads=2 residual:out=2,dropout=0.1]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
