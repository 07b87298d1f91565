// Package finite tells real numbers from infinities and NaN.
package finite

import "math"

// Is reports whether x is neither infinite nor NaN.
func Is(x float64) bool { return !math.IsInf(x, 0) && !math.IsNaN(x) }
