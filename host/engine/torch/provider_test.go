package torch

import (
	"slices"
	"strings"
	"testing"
)

func TestJobsTakeTheDevicesInTurn(t *testing.T) {
	devices, gpu, err := installed{HasCUDA: true, Devices: []string{"A", "A", "A"}}.choose("cuda")
	if err != nil || gpu != "A" {
		t.Fatal(gpu, err)
	}
	p := &Provider{devices: devices, slots: map[string][]*slot{}}
	first, second, third := p.reserve(""), p.reserve(""), p.reserve("")
	second.release()
	if beside := p.reserve("cuda:2"); beside == third || beside.device != "cuda:2" {
		t.Errorf("an engine beside the third trial got its slot, or the device %s", beside.device)
	}
	got := []string{first.device, second.device, third.device, p.reserve("").device, p.reserve("").device}
	if want := []string{"cuda:0", "cuda:1", "cuda:2", "cuda:1", "cuda:0"}; !slices.Equal(got, want) {
		t.Errorf("the trials got %v, want %v", got, want)
	}
}

func TestAMissingDeviceIsNamed(t *testing.T) {
	for complaint, found := range map[string]installed{
		"no device cuda:1: PyTorch 2 was built without CUDA": {Version: "2"},
		"no device cuda:1: PyTorch 2 finds no GPU":           {Version: "2", HasCUDA: true},
		"no device cuda:1; this machine has cuda:0 (A)":      {HasCUDA: true, Devices: []string{"A"}},
	} {
		if _, _, err := found.choose("cuda:1"); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("%+v gave %v", found, err)
		}
	}
}
