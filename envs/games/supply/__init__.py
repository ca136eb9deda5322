"""The supply contract: a quantity and a payment, with private demand."""
