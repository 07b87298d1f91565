package numpy

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var plainType = regexp.MustCompile(`^(b1|[iu][1248]|f[248]|[US][1-9]\d{0,8})$`)

// typeAliases has NumPy's other names for types of a fixed size, which writers other than numpy.save use.
var typeAliases = map[string]string{
	"?": "b1", "b": "i1", "h": "i2", "i": "i4", "q": "i8", "B": "u1", "H": "u2", "I": "u4", "Q": "u8", "e": "f2", "f": "f4", "d": "f8",
	"bool": "b1", "int": "i8", "float": "f8", "double": "f8", "float16": "f2", "float32": "f4", "float64": "f8",
	"int8": "i1", "int16": "i2", "int32": "i4", "int64": "i8", "uint8": "u1", "uint16": "u2", "uint32": "u4", "uint64": "u8",
}

// resolveType spells a dtype as numpy.save does, and gives the bytes of one value. It refuses objects, which are pickles.
func resolveType(dtype string) (resolved string, size int, err error) {
	code := strings.TrimLeft(dtype, "<>=|")
	if code = cmp.Or(typeAliases[code], code); !plainType.MatchString(code) {
		return "", 0, fmt.Errorf("its dtype is '%.60s'; save plain numbers or text, as from astype(float) or astype(str)", dtype)
	}
	size, err = strconv.Atoi(code[1:])
	if code[0] == 'U' {
		size *= 4
	}
	if dtype[0] == '>' {
		return ">" + code, size, err
	}
	return "<" + code, size, err
}
