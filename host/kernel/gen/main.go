// Command gen writes the kernel package's assembly.
package main

import "github.com/mmcloughlin/avo/build"

func main() {
	build.Generate()
}
