package hardware

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"
)

// ISAs lists the instruction sets of the kernels that this CPU and build can run, best first: of avx512, avx2, neon and go.
func ISAs() []string {
	if pureGo {
		return []string{"go"}
	}
	var names []string
	x86 := &cpu.X86
	if runtime.GOARCH == "amd64" && x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL && x86.HasBMI2 {
		names = append(names, "avx512")
	}
	if runtime.GOARCH == "amd64" && x86.HasAVX2 && x86.HasFMA {
		names = append(names, "avx2")
	}
	if runtime.GOARCH == "arm64" {
		names = append(names, "neon")
	}
	return append(names, "go")
}

var isa, errISA = chooseISA(ISAs(), os.Getenv("OPTZOO_ISA"))

func chooseISA(available []string, asked string) (string, error) {
	switch {
	case asked == "":
		return available[0], nil
	case slices.Contains(available, asked):
		return asked, nil
	}
	return available[0], fmt.Errorf("OPTZOO_ISA is %q, but this CPU and build can run only %s", asked, strings.Join(available, ", "))
}

// ISA names the instruction set in use. It is the best of ISAs, unless the variable OPTZOO_ISA names another of them.
func ISA() string { return isa }

// CheckISA returns an error if OPTZOO_ISA names a set that is unknown or cannot run here. The best set is then in use.
func CheckISA() error { return errISA }
