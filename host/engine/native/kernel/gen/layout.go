package main

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// tilePackage holds the declarations that Go and assembly share. Only their
// one file is loaded, since the rest cannot compile without this command's output.
var tilePackage = loadPackage("../tile.go")

var tileRows, depthPerPrefetch = intConstant("tileRows"), intConstant("depthPerPrefetch")

func loadPackage(path string) *types.Package {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, nil, 0)
	check(err)
	pkg, err := new(types.Config).Check("kernel", files, []*ast.File{file}, nil)
	check(err)
	return pkg
}

func intConstant(name string) int {
	value, _ := constant.Int64Val(tilePackage.Scope().Lookup(name).(*types.Const).Val())
	return int(value)
}

// fieldOffset returns where a field lies in a struct, on amd64 and arm64 alike.
func fieldOffset(structure, name string) int {
	fields := slices.Collect(tilePackage.Scope().Lookup(structure).Type().Underlying().(*types.Struct).Fields())
	index := slices.IndexFunc(fields, func(field *types.Var) bool { return field.Name() == name })
	if index < 0 {
		log.Fatalf("%s has no field %q", structure, name)
	}
	return int(gotypes.Sizes.Offsetsof(fields)[index])
}

// standalone turns a signature into a function type that needs no package.
func standalone(signature string) string {
	shape := tilePackage.Scope().Lookup("rowShape").Type().Underlying().String()
	return "func" + strings.NewReplacer("*tile", "uintptr", "rowShape", shape).Replace(signature)
}
