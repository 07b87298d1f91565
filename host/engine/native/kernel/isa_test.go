package kernel

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// avo hands out registers 16 to 31 when it runs short. They exist only with
// AVX-512, so on a CPU that has it no other test would notice.
func TestAVX2KernelsNeedNoAVX512(t *testing.T) {
	source, err := os.ReadFile("kernels_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	wide := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|Z\d+|K\d|V\w+[36][24]X\d)\b`)
	checked := 0
	for function := range strings.SplitSeq(string(source), "\nTEXT ·") {
		if name, _, _ := strings.Cut(function, "("); strings.HasSuffix(name, "AVX2") {
			checked++
			if found := wide.FindString(function); found != "" {
				t.Errorf("%s uses %s", name, found)
			}
		}
	}
	if checked == 0 {
		t.Error("found no AVX2 kernel")
	}
}
