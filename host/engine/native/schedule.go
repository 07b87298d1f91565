package native

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// scheduler runs a queue's independent strands side by side, one to a thread. Every runner
// computes the same bits, so neither the schedule nor the timing changes a result.
type scheduler struct {
	config   engine.Config
	together *runner   // on all threads
	apart    []*runner // one for each thread, made at its first use

	queued   []command
	tasks    []scheduled
	accesses []access
	waves    []int // of each command

	running []scheduled
	taken   atomic.Int64
}

// scheduled is a strand that depends only on those of earlier waves.
type scheduled struct {
	*strand
	wave     int
	accesses []access
	// Its time on one thread, and with each command on all, in multiply-adds.
	costApart, costTogether int
}

// access is a range of the arena.
type access struct {
	from, to int
	writes   bool
}

func (s *scheduler) run(q *queue) {
	s.plan(q)
	slices.SortStableFunc(s.tasks, func(a, b scheduled) int {
		return cmp.Or(cmp.Compare(a.wave, b.wave), cmp.Compare(b.costApart, a.costApart))
	})
	for left := s.tasks; len(left) > 0; {
		count := 1
		for count < len(left) && left[count].wave == left[0].wave {
			count++
		}
		s.runWave(left[:count])
		left = left[count:]
	}
}

// plan puts each strand in the wave after the last that it depends on.
func (s *scheduler) plan(q *queue) {
	s.queued, s.tasks, s.accesses, s.waves = q.commands, s.tasks[:0], s.accesses[:0], s.waves[:0]
	for i := range q.strands {
		if q.strands[i].first == q.strands[i].end {
			continue
		}
		task := s.describe(&q.strands[i])
		for j := range slices.Backward(s.tasks) {
			if earlier := &s.tasks[j]; earlier.wave >= task.wave && conflict(earlier.accesses, task.accesses) {
				task.wave = earlier.wave + 1
			}
		}
		for range task.end - task.first {
			s.waves = append(s.waves, task.wave)
		}
		s.tasks = append(s.tasks, task)
	}
}

// describe finds a strand's costs and accesses, and the first wave in which its scalars are known.
func (s *scheduler) describe(of *strand) scheduled {
	task, start := scheduled{strand: of}, len(s.accesses)
	note := func(t *tensor, writes bool) {
		if t.Rows == 0 || t.Offset >= of.privateFrom {
			return
		}
		next := access{t.Offset, t.End(), writes}
		if !slices.ContainsFunc(s.accesses[start:], next.isWithin) {
			s.accesses = append(s.accesses, next)
		}
	}
	for i := of.first; i < of.end; i++ {
		c := &s.queued[i]
		note(&c.Dst, true)
		for j := range c.In {
			note(&c.In[j], false)
		}
		for _, x := range c.numbers() {
			if x.IsScalar && int(x.Scalar) < of.first {
				task.wave = max(task.wave, s.waves[x.Scalar]+1)
			}
		}
		cost := c.cost()
		task.costApart += cost
		task.costTogether += s.together.pool.SharedCost(cost)
	}
	task.accesses = s.accesses[start:]
	return task
}

func (a access) isWithin(b access) bool {
	return b.from <= a.from && a.to <= b.to && (b.writes || !a.writes)
}

func conflict(these, those []access) bool {
	for _, a := range these {
		for _, b := range those {
			if a.from < b.to && b.from < a.to && (a.writes || b.writes) {
				return true
			}
		}
	}
	return false
}

// runWave takes independent strands, the costliest first.
func (s *scheduler) runWave(wave []scheduled) {
	shared := countTogether(wave, len(s.apart))
	for _, task := range wave[:shared] {
		s.together.runStrand(task.strand, s.queued)
	}
	if s.running = wave[shared:]; len(s.running) > 0 {
		s.taken.Store(0)
		s.together.pool.Run(s)
	}
}

// countTogether returns how many of the costliest strands had better run one after another on all threads,
// because the others could not keep the rest of the threads busy meanwhile.
func countTogether(wave []scheduled, threads int) int {
	before, rest := 0, 0
	for _, task := range wave {
		before += task.costTogether
	}
	best, count := before, len(wave)
	for first := len(wave) - 1; first >= 0; first-- {
		before, rest = before-wave[first].costTogether, rest+wave[first].costApart
		longest := rest / threads
		for rounds, i := 1, first; i < len(wave); rounds, i = rounds+1, i+threads {
			longest = max(longest, rounds*wave[i].costApart)
		}
		if cost := before + longest + kernel.HandOffCost*threads; cost < best {
			best, count = cost, first
		}
	}
	return count
}

// Do takes the next strand, until none is left.
func (s *scheduler) Do(worker, _ int) {
	if pool := s.together.pool; s.apart[worker] == nil {
		s.apart[worker] = newRunner(s.config, pool.Serial(worker), pool.Worker(worker))
	}
	for i := s.taken.Add(1) - 1; int(i) < len(s.running); i = s.taken.Add(1) - 1 {
		s.apart[worker].runStrand(s.running[i].strand, s.queued)
	}
}
