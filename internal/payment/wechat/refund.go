package wechat

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wechatpay-apiv3/wechatpay-go/core"
	"github.com/wechatpay-apiv3/wechatpay-go/services/refunddomestic"

	"lapse/internal/order"
	"lapse/internal/payment"
)

// refusals are the codes that a repeat of the same request would get again.
var refusals = []string{"NOT_ENOUGH", "USER_ACCOUNT_ABNORMAL", "INVALID_REQUEST", "NO_AUTH", "PARAM_ERROR", "RESOURCE_NOT_EXISTS"}

func (p *provider) refunds() *refunddomestic.RefundsApiService {
	return &refunddomestic.RefundsApiService{Client: p.client}
}

func (p *provider) Refund(ctx context.Context, refund payment.Refund) (order.RefundReport, error) {
	made, result, err := p.refunds().Create(ctx, refunddomestic.CreateRequest{
		OutTradeNo: &refund.Reference, OutRefundNo: &refund.ID,
		Amount: &refunddomestic.AmountReq{Refund: &refund.Amount, Total: &refund.Charged, Currency: &refund.Currency},
	})
	if failure, answered := errors.AsType[*core.APIError](err); answered && slices.Contains(refusals, failure.Code) {
		return order.RefundReport{State: order.RefundRefused, Said: failure.Code + ": " + failure.Message}, nil
	}
	return refundReport(made, result, err)
}

func (p *provider) FindRefund(ctx context.Context, refund payment.Refund) (order.RefundReport, error) {
	found, result, err := p.refunds().QueryByOutRefundNo(ctx, refunddomestic.QueryByOutRefundNoRequest{OutRefundNo: &refund.ID})
	if core.IsAPIError(err, "RESOURCE_NOT_EXISTS") {
		return order.RefundReport{State: order.RefundMissing, Said: "RESOURCE_NOT_EXISTS"}, nil
	}
	return refundReport(found, result, err)
}

func refundReport(refund *refunddomestic.Refund, result *core.APIResult, err error) (order.RefundReport, error) {
	if err != nil {
		return order.RefundReport{}, explain(result, err)
	}
	status := value(refund.Status)
	report := order.RefundReport{State: refundStates[status], Amount: value(value(refund.Amount).Refund), Said: "refund " + string(status)}
	switch report.State {
	case "":
		return report, fmt.Errorf("the refund has the unknown status %q", status)
	case order.RefundStuck:
		report.Said += "; the money has left your account, so finish it on the merchant platform"
	}
	return report, nil
}

var refundStates = map[refunddomestic.Status]order.RefundState{
	refunddomestic.STATUS_SUCCESS: order.RefundDone, refunddomestic.STATUS_PROCESSING: order.RefundUnderWay,
	refunddomestic.STATUS_CLOSED: order.RefundUndone, refunddomestic.STATUS_ABNORMAL: order.RefundStuck,
}
