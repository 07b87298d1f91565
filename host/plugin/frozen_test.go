package plugin_test

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	protobuf "google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/sdk/proto"
)

// player is a plugin of protocol v1, frozen as bytes. It uses no SDK. It says
// what testdata/v1/conversation.txt has it say, and checks what the host says.
type player struct {
	proto.UnimplementedOptimizerServiceServer
	lines []string
}

func init() {
	roles["frozen"] = func() {
		if os.Getenv("OPTZOO_PLUGIN") != "optimizer" {
			panic("the cookie has changed")
		}
		text, err := os.ReadFile("testdata/v1/conversation.txt")
		mustSucceed(err)
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		mustSucceed(err)
		server := grpc.NewServer(grpc.UnknownServiceHandler(shutDown))
		proto.RegisterOptimizerServiceServer(server, player{lines: strings.Split(string(text), "\n")})
		fmt.Printf("1|1|tcp|%s|grpc\n", listener.Addr())
		mustSucceed(server.Serve(listener))
	}
}

func shutDown(_ any, stream grpc.ServerStream) error {
	if method, _ := grpc.MethodFromServerStream(stream); method == "/plugin.GRPCController/Shutdown" {
		os.Exit(0)
	}
	return status.Error(codes.Unimplemented, "not in this plugin")
}

func mustSucceed(err error) {
	if err != nil {
		panic(err)
	}
}

// decode fills message from a line of the given speaker, and reports whether it was one.
func decode(line, speaker string, message protobuf.Message) bool {
	text, ok := strings.CutPrefix(line, speaker+" ")
	if ok {
		encoded, err := hex.DecodeString(strings.TrimSpace(text))
		mustSucceed(errors.Join(err, protobuf.Unmarshal(encoded, message)))
	}
	return ok
}

func (p player) Describe(context.Context, *proto.DescribeRequest) (*proto.DescribeResponse, error) {
	description := new(proto.DescribeResponse)
	for _, line := range p.lines {
		decode(line, "description", description)
	}
	return description, nil
}

func (p player) Train(stream proto.OptimizerService_TrainServer) error {
	for number, line := range p.lines {
		if list := new(proto.Commands); decode(line, "plugin", list) {
			mustSucceed(stream.Send(list))
		}
		if want := new(proto.Request); decode(line, "host", want) {
			got, err := stream.Recv()
			mustSucceed(err)
			if !holds(got.ProtoReflect(), want.ProtoReflect()) {
				return fmt.Errorf("line %d: the host said %v, and once said %v", number+1, got, want)
			}
		}
	}
	return nil
}

// holds reports whether got has all that want has. It may have more, as the protocol grows.
func holds(got, want protoreflect.Message) bool {
	same := true
	want.Range(func(field protoreflect.FieldDescriptor, wanted protoreflect.Value) bool {
		found := got.Get(field)
		switch {
		case field.FullName() == "optzoo.v1.Value.offset" || field.FullName() == "optzoo.v1.Memory.bytes":
			same = got.Has(field) // where tensors lie is the host's business
		case field.IsList() && field.Message() != nil:
			same = found.List().Len() == wanted.List().Len()
			for i := 0; same && i < found.List().Len(); i++ {
				same = holds(found.List().Get(i).Message(), wanted.List().Get(i).Message())
			}
		case field.Message() != nil && !field.IsMap():
			same = holds(found.Message(), wanted.Message())
		case field.Kind() == protoreflect.DoubleKind:
			same = math.Abs(found.Float()-wanted.Float()) <= 1e-4*(1+math.Abs(wanted.Float()))
		default:
			same = found.Equal(wanted)
		}
		return same
	})
	return same
}

// The conversation uses every operation and function of v1, and reads back what each gave.
func TestFrozenConversationOfVersion1StillPlays(t *testing.T) {
	optimizer, err := plugin.NewCatalog([]plugin.Source{role("frozen")}, nil).Find(t.Context(), "everything")
	if err != nil {
		t.Fatal(err)
	}
	frozen, err := task.Find("testdata/v1/task.toml")
	if err != nil {
		t.Fatal(err)
	}
	problem, err := frozen.Load(t.Context(), data.Source{Offline: true})
	if err != nil {
		t.Fatal(err)
	}
	session, err := tryStart(t, optimizer, plugin.Config{
		Problem:  problem,
		Settings: map[string]string{"lr": "0.25"},
		Init: func(params, _ []float32) error {
			for i := range params {
				params[i] = float32(i%7-3) / 8
			}
			return nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, steps := range []int{2, 1} {
		progress, err := session.Run(t.Context(), steps)
		if err != nil || progress.Curves["lr"] != 0.25 || len(progress.Warnings) != 1 {
			t.Fatalf("error %v, and progress %+v", err, progress)
		}
	}
	if m := session.Machine(); m.Evaluated()[1] != 2*m.Params()[1] {
		t.Error("the weights that the plugin named are not the ones evaluated")
	}
	if err := session.Close(); err != nil {
		t.Error(err)
	}
}
