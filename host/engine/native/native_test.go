package native_test

import (
	"testing"

	"github.com/optzoo/optzoo/host/engine/enginetest"
	"github.com/optzoo/optzoo/host/engine/native"
)

func TestConformance(t *testing.T) { enginetest.Run(t, native.Provider{}.Open) }
