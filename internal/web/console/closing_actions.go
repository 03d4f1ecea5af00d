package console

import (
	"net/url"

	"lapse/internal/input"
	"lapse/internal/order"
)

func (v *visit) setPaused(paused bool) error {
	err := v.Operations.SetPaused(v.ctx, paused, v.holder.Name)
	if err == nil {
		v.audit("Closing was paused or resumed in the console", "paused", paused)
	}
	return err
}

func pause(v *visit) error {
	if !v.confirmed() {
		return v.ask(question{Action: "pause", Danger: true}, nil)
	}
	if err := v.setPaused(true); err != nil {
		return err
	}
	return v.done("done.pause", 0)
}

func resume(v *visit) error {
	if !v.confirmed() {
		counts, err := v.Reader.Counts(v.ctx)
		if err != nil {
			return err
		}
		due := counts.Overdue + counts.Held
		return v.ask(question{Action: "resume", Danger: due > 0, Reach: v.say("ask.resume.reach", due, counts.Overdue, counts.Held)}, nil)
	}
	if err := v.setPaused(false); err != nil {
		return err
	}
	return v.done("done.resume", 0)
}

func extendAll(v *visit) error {
	q := question{Action: "extend-all", Defaults: url.Values{"within": {"30m"}, "timeout": {"1h"}, "note": {""}}}
	if !v.confirmed() {
		v.values = v.withDefaults(q.Defaults)
	}
	form, now := v.fields("within", "timeout", "note"), v.Reader.Now()
	form.Require("within", "timeout")
	command := order.Extend{
		ExpiringBefore: now.Add(input.Get(form, "within", input.ParseDuration)),
		ExpiresAt:      now.Add(input.Get(form, "timeout", input.ParseTimeout)),
		Note:           form.Text("note"), Actor: v.actor(),
	}
	if err := form.Err(); err != nil && v.confirmed() {
		return v.ask(q, err)
	} else if err != nil { // The fields are still being typed.
		return v.ask(q, nil)
	}
	if !v.confirmed() {
		count, err := v.Reader.CountExpiring(v.ctx, command.Cutoff())
		if err == nil {
			q.Reach = v.say("ask.extend-all.reach", count, v.values.Get("within"), v.values.Get("timeout"))
		}
		return v.ask(q, err)
	}
	v.liftDeadlines()
	extended, err := v.Orders.ExtendAll(v.ctx, command)
	if err != nil {
		return v.ask(q, err)
	}
	return v.done("done.extend", extended)
}
