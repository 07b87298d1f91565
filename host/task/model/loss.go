package model

// Loss is a way to score outputs against targets.
type Loss int

// The losses. Each is a mean over the batch.
const (
	MSE          Loss = iota // the mean over outputs of the squared error
	CrossEntropy             // of logits, against one class index, stored as a float32
	BCE                      // the sum over logits of the binary cross-entropy, against targets in [0, 1]

	// NoLikelihood stands for a user's loss function whose outputs are none of those.
	NoLikelihood
)

var lossNames = []string{MSE: "mse", CrossEntropy: "cross_entropy", BCE: "bce"}

// ParseLoss reads the name that String writes. Its error is a usage error.
func ParseLoss(name string) (Loss, error) { return parseName[Loss]("loss", name, lossNames) }

func (l Loss) String() string {
	if l == NoLikelihood {
		return ""
	}
	return lossNames[l]
}

// TargetWidth is the number of targets for one example of a model with so many outputs.
func (l Loss) TargetWidth(outputs int) int {
	if l == CrossEntropy {
		return 1
	}
	return outputs
}
