package input

import (
	"bytes"
	"errors"
	"slices"

	"lapse/internal/order"
)

var parseVerdict = OneOf(order.VerdictUnpaid, order.VerdictPaid, order.VerdictWait)

// CheckAnswer reads the body of the shop's reply to a payment check. Fields
// that the status has no use for are ignored. With an error, which names the
// cause, the answer is [order.VerdictUnclear].
func CheckAnswer(body []byte) (order.Answer, error) {
	var answer order.Answer
	f, err := readReply(body, `{"status": "unpaid"}`)
	if err == nil {
		answer, err = readAnswer(f)
	}
	return orUnclear(answer, err), err
}

// CheckResults reads the shop's reply to a check of many orders, by order id. A result that cannot be
// read is unclear, and leaves the others alone. The error is for a reply that has no list of results.
func CheckResults(body []byte) (map[string]order.Answer, error) {
	const example = `[{"id": "A-1001", "status": "unpaid"}]`
	f, err := readReply(body, `{"results": `+example+`}`)
	if err != nil {
		return nil, err
	}
	f.Require("results")
	results, _ := f.array("results", example, len(body), "results")
	answers := make(map[string]order.Answer, len(results))
	for _, result := range results {
		fields, err := readReply(result.json, "")
		if err != nil {
			continue
		}
		id := fields.ID("id")
		answer := orUnclear(readAnswer(fields))
		if earlier, repeated := answers[id]; repeated {
			answer = mergeAnswers(earlier, answer)
		}
		answers[id] = answer
	}
	return answers, f.Err()
}

// mergeAnswers combines two results for one order: the first payment counts, and an "unpaid" only if both say so.
func mergeAnswers(first, second order.Answer) order.Answer {
	switch {
	case first.Verdict == order.VerdictUnpaid, first.Verdict != order.VerdictPaid && second.Verdict == order.VerdictPaid:
		return second
	case second.Verdict == order.VerdictPaid && second.Payment.PaymentID != first.Payment.PaymentID:
		first.Problem = "The answer also names payment " + second.Payment.PaymentID + "; report it with a pay call"
	}
	return first
}

func orUnclear(answer order.Answer, err error) order.Answer {
	if err != nil {
		return order.Answer{Verdict: order.VerdictUnclear, Problem: err.Error()}
	}
	return answer
}

func readReply(body []byte, example string) (*Fields, error) {
	switch string(bytes.Trim(bytes.TrimPrefix(body, []byte(byteOrderMark)), jsonSpace)) {
	case "":
		return nil, errors.New("the body is empty; answer with an object such as " + example)
	case "null":
		return nil, errors.New("the body is null; answer with an object such as " + example)
	}
	f, err := ReadJSON(body)
	if err == nil {
		f.IgnoreUnknown = true
	}
	return f, err
}

func readAnswer(f *Fields) (_ order.Answer, err error) {
	f.Require("status")
	answer := order.Answer{Verdict: Get(f, "status", parseVerdict)}
	switch answer.Verdict {
	case order.VerdictPaid:
		answer.Payment, err = Pay(f, "", order.ByChecker)
		// A time or a label decides nothing, so a bad one is no reason to drop the money.
		matters := func(fault order.FieldError) bool { return fault.Field != "paid_at" && fault.Field != "provider" }
		if refusal, ok := errors.AsType[*order.Refusal](err); ok && !slices.ContainsFunc(refusal.Fields, matters) {
			answer.Problem, err = "Ignored "+refusal.Message, nil
		}
		return answer, err
	case order.VerdictWait:
		answer.RetryAfter = Optional(f, "retry_after", ParseDuration)
	}
	return answer, f.Err()
}
