// Command launcher starts children that end only when it lets them, while it stops the world as often as it can.
package main

import (
	"log"
	"os/exec"
	"runtime"

	"github.com/optzoo/optzoo/internal/subprocess"
)

func main() {
	subprocess.PreventStalls()
	go func() {
		for stats := new(runtime.MemStats); ; runtime.Gosched() {
			runtime.ReadMemStats(stats)
		}
	}()
	for range 40 {
		child, err := subprocess.Start(exec.Command("sleep", "100"))
		if err != nil {
			log.Fatal(err)
		}
		runtime.GC()
		child.KillAll()
		<-child.Gone
	}
}
