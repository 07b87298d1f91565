package model

import (
	"strings"
	"testing"

	"github.com/optzoo/optzoo/internal/usage"
)

func TestParseLoss(t *testing.T) {
	for _, loss := range []Loss{MSE, CrossEntropy, BCE} {
		if got, err := ParseLoss(loss.String()); got != loss || err != nil {
			t.Errorf("ParseLoss(%q) = %v, %v", loss, got, err)
		}
	}
	if _, err := ParseLoss("crossentropy"); !usage.Is(err) || !strings.Contains(err.Error(), `did you mean "cross_entropy"`) {
		t.Errorf("got %v", err)
	}
}
