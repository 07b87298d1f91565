package table

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// What R, pandas, databases, Weka and spreadsheets write for no value.
	missingMarks = []string{"", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "-nan", "NAN", "NaT", "NULL", "null", `\N`, "?", "#NA", "#NV"}
	// #N/A, #DIV/0!, #NAME? and the like in any language, LibreOffice's Err:502, and a column too narrow to show.
	spreadsheetError = regexp.MustCompile(`^(#([Nn]/\pL|[\p{Lu}/0_¡¿]+[!?]|#+)|Err:5\d\d)$`)
	// These stand for no value among numbers, but among words they may be one more.
	doubtfulMarks = []string{"None", "none", "na", "Na", "Null", "Nan", "N/a", "-", "--", "–", "—", "."}
)

// isMissing reports whether a cleaned cell stands for no value, in a column of any kind.
func isMissing(cell string) bool {
	return slices.Contains(missingMarks, cell) || spreadsheetError.MatchString(cell)
}

// MayBeMissing reports whether a label or category, such as "None", could also stand for no value.
func MayBeMissing(word string) bool { return slices.Contains(doubtfulMarks, word) }

// lacksValue reports whether a cleaned cell stands for no value, in a column of numbers.
func lacksValue(cell string) bool { return isMissing(cell) || MayBeMissing(cell) }

// isValue reports whether a column of numbers can hold a cleaned cell.
func isValue(cell string) bool {
	_, isTruth := Truth(cell)
	return isTruth || isNumber(cell)
}

// Truth reads true as 1 and false as 0, in any letter case.
func Truth(word string) (value float64, ok bool) {
	if strings.EqualFold(word, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(word, "false")
}
