import {
  type Context,
  definePlugin,
  Header,
  inject,
  Param,
  Service,
  Tool,
  ToolError,
  z,
} from 'flowforge-mcp';

export const DESCRIPTION =
  'Returns the matching record from the shop as compact text. Use it when you know which one you want.';

@Service()
export class Prices {
  of(item: string) {
    return item.length;
  }
}

@Tool({ name: 'shop_get_price', description: DESCRIPTION, scopes: ['shop:read'] })
export class GetPrice {
  @Param(z.string(), 'What to price.')
  item!: string;

  @Header('X-Currency', z.string().default('EUR'))
  currency!: string;

  constructor(@inject(Prices) private readonly prices: Prices) {}

  run() {
    if (this.item === 'gold') throw new ToolError('Not for sale.');
    return `${this.prices.of(this.item)} ${this.currency}`;
  }
}

@Tool({
  name: 'shop_buy',
  description: 'Buys an item for the user, after asking what they want. It charges their account at once.',
})
export class Buy {
  async run(ctx: Context) {
    ctx.progress(1, 2);
    const order = await ctx.elicit('How many?', z.object({ count: z.number() }));
    return (await ctx.confirm(`Buy ${order?.count}?`)) ? 'bought' : 'not bought';
  }
}

export const shop = definePlugin({ name: 'shop', tools: [GetPrice, Buy] });
