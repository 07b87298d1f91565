package hardware

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/cpuid/v2"
)

func TestProcessorsHaveNamesOfTheirOwn(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the examples are of /proc/cpuinfo")
	}
	proc := t.TempDir()
	t.Setenv("HOST_PROC", proc)
	arm := func(implementer, part string) string {
		return "processor\t: 0\nmodel name\t: ARMv8 Processor rev 1 (v8l)\nBogoMIPS\t: 243.75\nFeatures\t: fp asimd\nCPU implementer\t: " + implementer +
			"\nCPU architecture: 8\nCPU variant\t: 0x3\nCPU part\t: " + part + "\nCPU revision\t: 1\n\n"
	}
	for _, c := range []struct{ info, want string }{
		{arm("0x41", "0xd0c") + arm("0x41", "0xd0c"), "ARM Neoverse-N1 0xd0c"},
		{arm("0x41", "0xd4f"), "ARM Neoverse-V2 0xd4f"},
		{arm("0x41", "0xd0b") + arm("0x41", "0xd05") + arm("0x41", "0xd0b"), "ARM Cortex-A55 0xd05 + ARM Cortex-A76 0xd0b"},
		{arm("0x51", "0x001"), "Qualcomm ARMv8 Processor rev 1 (v8l) 0x001"},
		{arm("0x41", "0xfff"), "ARM Undefined 0xfff"},
		{"", ""},
	} {
		if err := os.WriteFile(filepath.Join(proc, "cpuinfo"), []byte(c.info), 0o666); err != nil {
			t.Fatal(err)
		}
		if got := coreNames(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestABrandNameStaysInTheKeyAsItIs(t *testing.T) {
	brand := strings.TrimSpace(cpuid.CPU.BrandName)
	if brand == "" {
		t.Skip("this processor has none")
	}
	if got := CPUName(); got != brand {
		t.Errorf("got %q, want %q", got, brand)
	}
}
