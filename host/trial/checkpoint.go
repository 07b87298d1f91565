package trial

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"
)

// checkpoints reports whether the trial can be resumed. The host can't save state that a plugin keeps for itself.
func (t *Trial) checkpoints() bool {
	return t.Folder != "" && t.CheckpointEvery > 0 && t.Optimizer.Resumes()
}

// checkpointIfDue saves the trial's state as a line of JSON, followed by the session's.
// A checkpoint that fails costs the trial nothing but the chance to resume from it.
func (r *run) checkpointIfDue(ctx context.Context) {
	if !r.checkpoints() || time.Since(r.saved) < r.CheckpointEvery {
		return
	}
	err := r.Folder.WriteCheckpoint(r.Result.Key.ID(), func(w io.Writer) error {
		if err := json.NewEncoder(w).Encode(r.state); err != nil {
			return err
		}
		return r.session.Save(w)
	})
	if err != nil && ctx.Err() == nil {
		r.warn(fmt.Errorf("%w; the trial goes on without this checkpoint", err))
	}
	r.saved = time.Now()
}

// startOrResume starts a session, and brings it to the trial's checkpoint if there is a sound one.
func (r *run) startOrResume(ctx context.Context) error {
	if err := r.start(ctx, r.firstTotal()); err != nil || r.Folder == "" || !r.Optimizer.Resumes() {
		return err
	}
	id := r.Result.Key.ID()
	err := r.Folder.ReadCheckpoint(id, r.restore)
	switch {
	case err == nil || errors.Is(err, fs.ErrNotExist):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	r.warn(fmt.Errorf("%w; the trial starts over", err))
	r.Folder.RemoveCheckpoint(id)
	return r.start(ctx, r.firstTotal()) // the session may be half restored
}

func (r *run) restore(checkpoint *bufio.Reader) error {
	line, err := checkpoint.ReadBytes('\n')
	if err != nil {
		return err
	}
	var saved state
	if err := json.Unmarshal(line, &saved); err != nil {
		return err
	}
	if saved.Result == nil || saved.Result.Key.ID() != r.Result.Key.ID() {
		return errors.New("it belongs to another trial")
	}
	if err := r.session.Restore(checkpoint); err != nil {
		return err
	}
	saved.Result.Contended = saved.Result.Contended || r.Result.Contended
	saved.Result.ResumedAt = saved.Result.Steps
	r.state = saved
	return nil
}
