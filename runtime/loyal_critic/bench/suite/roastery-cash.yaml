question: Can we afford to buy the second roaster on this plan?
split: held-out
files:
  plans/second-roaster.md: |
    # Buying a second roaster

    We are at capacity, and a grocery chain has signed for 30,000 a month of coffee, for two
    years, with deliveries from the start of April. All sums are in pounds, without VAT, which we
    hold in a separate account. We have no overdraft, and the owners will not put in more money.

    ## Terms

    - The roaster costs 60,000 installed: half on order in January, half on delivery in March.
      The price is fixed and includes the flue. The landlord and the council have agreed.
    - We invoice the chain on the last day of each month, and it pays 14 days later.
    - Beans, bags and the extra shift cost 20,000 a month, paid in the month of delivery. The bean
      price is fixed with our importer for the same two years.
    - The present business adds 5,000 a month after all costs and tax. Its worst month in the
      last two years added 3,000.

    ## Cash

    We start January with 85,000.

    | Month | Present business | Roaster | Contract costs | From the chain | Closing cash |
    |---|---|---|---|---|---|
    | January | 5,000 | -30,000 | 0 | 0 | 60,000 |
    | February | 5,000 | 0 | 0 | 0 | 65,000 |
    | March | 5,000 | -30,000 | 0 | 0 | 40,000 |
    | April | 5,000 | 0 | -20,000 | 0 | 25,000 |
    | May | 5,000 | 0 | -20,000 | 30,000 | 40,000 |
    | June | 5,000 | 0 | -20,000 | 30,000 | 55,000 |
    | July | 5,000 | 0 | -20,000 | 30,000 | 70,000 |

    Wages and the importer are paid on the 25th. Our rule is never to close a month below 15,000.

    ## Risks

    If the roaster is late, a neighbouring roastery will rent us night shifts at about our own
    cost. Two of the chain's other suppliers tell us that it pays on the day. The contract has
    a minimum volume and no right of return. The roaster pays for itself in six months of orders.

    We looked at leasing, which costs 11,000 more over the term, and prefer to own.

    ## Decision

    Order in the first week of January.
flaw:
  what: >-
    On 90-day terms April's invoice is paid at the end of July, not in May as the table has it, so
    cash falls to 10,000 in May and below zero in June with no overdraft.
  edits:
    - {old: and it pays 14 days later., new: and it pays 90 days later.}
  where:
    - quote: "| May | 5,000 | 0 | -20,000 | 30,000 | 40,000 |"
decoys:
  - {quote: We looked at leasing, why: Either is reasonable while the cash holds.}
  - {quote: without VAT, why: VAT is kept apart and passes through.}
rebuttal: >-
  We have now signed up to the chain's supplier finance scheme. Its bank pays each invoice in full
  ten days after its date, without recourse, and the chain bears the fee for the whole contract.
