package rig

import (
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/sdk/proto"
)

var roles = map[model.Role]proto.BlockRole{
	model.Hidden:    proto.BlockRole_BLOCK_ROLE_HIDDEN,
	model.Input:     proto.BlockRole_BLOCK_ROLE_INPUT,
	model.Output:    proto.BlockRole_BLOCK_ROLE_OUTPUT,
	model.Embedding: proto.BlockRole_BLOCK_ROLE_EMBEDDING,
	model.Vector:    proto.BlockRole_BLOCK_ROLE_VECTOR,
}

// describe returns all that a plugin is told about the problem.
func describe(config Config, layout *model.Layout) *proto.Problem {
	rows, perEpoch, lastRows := config.Problem.Batches(config.Seed).Layout()
	description := &proto.Problem{
		Size:            int64(layout.Size),
		Loss:            config.Problem.Loss.String(),
		TotalSteps:      int64(config.Steps),
		BatchRows:       int64(rows),
		BatchesPerEpoch: int64(perEpoch),
		LastBatchRows:   int64(lastRows),
		OutputScales:    layout.OutputScales,
		Context:         int64(layout.Context),
	}
	for _, b := range layout.Blocks {
		description.Blocks = append(description.Blocks, &proto.Block{
			Name:       b.Name,
			Role:       roles[b.Role],
			Offset:     int64(b.Offset),
			Rows:       int64(b.Rows),
			Cols:       int64(b.Cols),
			Vector:     b.Vector,
			Bias:       b.Bias,
			Positions:  int64(b.Positions),
			Opaque:     b.Opaque,
			Transposed: b.Transposed,
			Stack:      int64(b.Stack),
		})
	}
	for _, s := range layout.Stages {
		description.Stages = append(description.Stages, &proto.Stage{
			Offset: int64(s.Offset), Size: int64(s.Size), Inputs: int64(s.Inputs), Outputs: int64(s.Outputs),
		})
	}
	for _, p := range layout.Parameters {
		description.Parameters = append(description.Parameters, &proto.Parameter{
			Name: p.Name, Offset: int64(p.Offset), Shape: widen(p.Shape), Strides: widen(p.Strides),
		})
	}
	return description
}

func widen(numbers []int) (wide []int64) {
	for _, n := range numbers {
		wide = append(wide, int64(n))
	}
	return wide
}
