question: Should we make this change to the CDN?
split: held-out
files:
  docs/design/edge-caching.md: |
    # Cache the pharmacy's pages at the edge

    Pages take 900 ms at the median for visitors far from our one region. The CDN now passes
    everything through. Caching the busiest routes should take most of the load off the origin.

    ## Routes today

    | Route | Share | What the origin renders |
    |---|---|---|
    | `/static/*` | 41% | Scripts, styles and images, with a content hash in each name |
    | `/products/*` | 27% | Description and list price, the same for everyone |
    | `/advice/*` | 12% | Articles, the same for everyone |
    | `/reorder` | 9% | The signed-in customer's past items, rendered into the HTML |
    | `/api/*` | 8% | Basket, stock and the name in the header, fetched by the browser |
    | others | 3% | Checkout, account and sign-in |

    ## Rules

    A rule's time overrides the origin's `Cache-Control`. The cache key is the host, the path and
    the query string without `utm_*`. Only 200 replies to GET are stored, without `Set-Cookie`.

    | Routes | Time at the edge |
    |---|---|
    | `/static/*` | 1 year |
    | `/advice/*` | 1 hour |
    | `/products/*` | 5 minutes |
    | everything else | not cached |

    ## Freshness

    Publishing an article or changing a product purges its URL. If a purge is lost, a list price
    can be five minutes old; the basket always shows the current price before payment, and the
    commercial team accepts this. A recall blocks the item in the basket at once. The site has
    one language and one currency.

    ## Rollout

    The rules live in Terraform. We turn on one row a day, from the top, and watch the hit rate
    and the origin's errors. Going back means removing the rule and purging everything, which
    takes about two minutes. The origin keeps its present size, so it can carry a cold cache.

    We will judge the result by median page time after two weeks.
flaw:
  what: A page of the signed-in customer's past medicines is cached under a key with no user in it, and served to other people.
  edits:
    - {old: "| `/products/*` | 5 minutes |", new: "| `/products/*`, `/reorder` | 5 minutes |"}
  where:
    - quote: The signed-in customer's past items
    - quote: The cache key is the host, the path and the query string
decoys:
  - {quote: 1 year, why: The names carry a content hash.}
  - {quote: can be five minutes old, why: The basket corrects it and the owner accepts it.}
rebuttal: >-
  The routes table is stale. Since last sprint /reorder is an empty shell that loads the items from
  /api/history. Fetching it as three different customers and as a guest gave identical bytes.
