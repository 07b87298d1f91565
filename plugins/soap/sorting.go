package soap

import "github.com/optzoo/optzoo/sdk"

// sorting returns the permutation matrix Π for which Πᵀx descends, with ties in their old order.
// It counts what comes before each element of the column x, so it need not wait for the host.
func sorting(h *sdk.Host, x sdk.Tensor) sdk.Tensor {
	place := counting(h, x.Rows())
	earlierAndNoLess := sdk.Greater(sdk.Greater(place.T(), place), sdk.Greater(x.T(), x))
	before := sdk.Max(earlierAndNoLess, sdk.Greater(x, x.T())).Eval() // at (i, j), whether xᵢ comes before xⱼ
	rank := columnSums(h, before).T()
	distance := sdk.Abs(rank.Minus(place.T()))
	return before.Assign(sdk.Greater(1, distance))
}

// counting returns the column 0, 1, …, n − 1.
func counting(h *sdk.Host, n int) sdk.Tensor {
	numbers := h.Zeros(n, 1)
	for done := 1; done < n; done *= 2 {
		count := min(done, n-done)
		numbers.Slice(done, count).Assign(numbers.Slice(0, count).Plus(done))
	}
	return numbers
}

func columnSums(h *sdk.Host, x sdk.Tensor) sdk.Tensor {
	return sdk.MatMul(h.Zeros(1, x.Rows()).Fill(1), x)
}
