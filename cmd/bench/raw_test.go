package main

import (
	"context"
	"errors"

	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/optzoo/optzoo/sdk/proto"
)

func serveRawPlugin() {
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: proto.Handshake,
		Plugins:         goplugin.PluginSet{"raw": raw{}},
		GRPCServer:      goplugin.DefaultGRPCServer,
	})
}

// raw is a plugin without the SDK, which would not let it name a handle that it never had.
type raw struct {
	goplugin.NetRPCUnsupportedPlugin
	proto.UnimplementedOptimizerServiceServer
}

func (r raw) GRPCServer(_ *goplugin.GRPCBroker, server *grpc.Server) error {
	proto.RegisterOptimizerServiceServer(server, r)
	return nil
}

func (raw) GRPCClient(context.Context, *goplugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, errors.ErrUnsupported
}

func (raw) Describe(context.Context, *proto.DescribeRequest) (*proto.DescribeResponse, error) {
	return &proto.DescribeResponse{Name: "raw", Optimizers: []*proto.Optimizer{{Name: "raw", Numerics: 1}}}, nil
}

func (raw) Train(stream proto.OptimizerService_TrainServer) error {
	for {
		if _, err := stream.Recv(); err != nil {
			return err
		}
		if err := stream.Send(&proto.Commands{Code: []int64{int64(proto.Op_OP_COPY), 2, 999, 999}, Done: true}); err != nil {
			return err
		}
	}
}
