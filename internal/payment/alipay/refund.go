package alipay

import (
	"context"
	"slices"

	sdk "github.com/smartwalle/alipay/v3"

	"lapse/internal/order"
	"lapse/internal/payment"
)

func (p *provider) Refund(ctx context.Context, refund payment.Refund) (order.RefundReport, error) {
	answer, err := p.client.TradeRefund(ctx, sdk.TradeRefund{
		OutTradeNo: refund.Reference, OutRequestNo: refund.ID, RefundAmount: yuan(refund.Amount),
	})
	switch {
	case err != nil || answer == nil:
		return order.RefundReport{}, explain(err)
	case answer.Code == sdk.CodeSuccess && answer.FundChange == "Y":
		return order.RefundReport{State: order.RefundDone, Said: "refund made"}, nil
	case answer.Code == sdk.CodeSuccess: // That is no proof that money has moved.
		return order.RefundReport{State: order.RefundUnderWay, Said: "refund accepted"}, nil
	case answer.Code == sdk.CodeBusinessFailed && slices.Contains(refusals, answer.SubCode):
		return order.RefundReport{State: order.RefundRefused, Said: answer.SubCode + ": " + answer.SubMsg}, nil
	default:
		return order.RefundReport{}, explain(&answer.Error)
	}
}

// refusals are the codes that are known to mean that no money has moved.
var refusals = []string{
	"ACQ.SELLER_BALANCE_NOT_ENOUGH", "ACQ.REFUND_AMT_NOT_EQUAL_TOTAL", "ACQ.REASON_TRADE_REFUND_FEE_ERR", "ACQ.TRADE_HAS_FINISHED", "ACQ.TRADE_HAS_CLOSE",
	"ACQ.TRADE_STATUS_ERROR", "ACQ.TRADE_NOT_ALLOW_REFUND", "ACQ.REASON_TRADE_BEEN_FREEZEN", "ACQ.INVALID_PARAMETER", tradeNotExist,
	"ACQ.NOT_ALLOW_PARTIAL_REFUND", "ACQ.ONLINE_TRADE_VOUCHER_NOT_ALLOW_REFUND",
	"ACQ.BUYER_ERROR", "ACQ.BUYER_NOT_EXIST", "ACQ.BUYER_ENABLE_STATUS_FORBID", "ACQ.CUSTOMER_VALIDATE_ERROR",
}

func (p *provider) FindRefund(ctx context.Context, refund payment.Refund) (order.RefundReport, error) {
	answer, err := p.client.TradeFastPayRefundQuery(ctx, sdk.TradeFastPayRefundQuery{OutTradeNo: refund.Reference, OutRequestNo: refund.ID})
	switch {
	case err != nil || answer == nil:
		return order.RefundReport{}, explain(err)
	case answer.Code == sdk.CodeSuccess && answer.RefundStatus == "REFUND_SUCCESS":
		fen, _ := parseYuan(answer.RefundAmount) // Without it, the amount is the one that was asked for.
		return order.RefundReport{State: order.RefundDone, Amount: fen, Said: answer.RefundStatus}, nil
	case answer.Code == sdk.CodeSuccess, answer.SubCode == tradeNotExist:
		return order.RefundReport{State: order.RefundMissing, Said: "no such refund"}, nil
	default:
		return order.RefundReport{}, explain(&answer.Error)
	}
}
