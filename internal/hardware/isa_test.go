package hardware

import "testing"

func TestChooseISA(t *testing.T) {
	for _, c := range []struct{ asked, want, complaint string }{
		{"", "avx2", ""},
		{"go", "go", ""},
		{"avx512", "avx2", `OPTZOO_ISA is "avx512", but this CPU and build can run only avx2, go`},
	} {
		got, err := chooseISA([]string{"avx2", "go"}, c.asked)
		complaint := ""
		if err != nil {
			complaint = err.Error()
		}
		if got != c.want || complaint != c.complaint {
			t.Errorf("%q chose %s, with error %q", c.asked, got, complaint)
		}
	}
}
