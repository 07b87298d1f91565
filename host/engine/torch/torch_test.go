package torch_test

import (
	"testing"

	"github.com/optzoo/optzoo/host/engine/enginetest"
	"github.com/optzoo/optzoo/host/engine/torch/torchtest"
)

func TestConformance(t *testing.T) { enginetest.Run(t, torchtest.Provider(t).Open) }
