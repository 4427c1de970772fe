"""A server on fastmcp that uses what Python authors do. With a port as its argument, it serves HTTP on loopback."""

import asyncio
import sys
from datetime import date
from enum import Enum
from typing import Annotated, Literal

from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.utilities.types import Image
from mcp_types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult
from pydantic import BaseModel, Field

# Like servers on the SDK alone, it keeps Pydantic's `$ref`s, which fastmcp would otherwise write out.
mcp = FastMCP("shop", instructions="Orders of a small shop.", dereference_schemas=False)


class Size(str, Enum):
    SMALL = "small"
    LARGE = "large"


class Item(BaseModel):
    name: str = Field(description="What is ordered.", pattern=r"^[\w\- ]+$")
    size: Size = Size.SMALL
    count: int = Field(1, ge=1)


class Pickup(BaseModel):
    kind: Literal["pickup"]


class Post(BaseModel):
    kind: Literal["post"]
    place: tuple[float, float]


class Order(BaseModel):
    items: list[Item]
    due: date | None = None
    notes: dict[str, str] = {}


class Name(BaseModel):
    name: str


class Category(BaseModel):
    name: str
    children: list["Category"] = []


@mcp.tool
def order(
    item: Item,
    extras: list[Item] | None = None,
    due: Annotated[date | None, Field(description="When it is needed.")] = None,
    delivery: Annotated[Pickup | Post, Field(discriminator="kind")] | None = None,
) -> Order:
    """Place an order, and get it back in full."""
    return Order(items=[item, *(extras or [])], due=due, notes={"by": delivery.kind} if delivery else {})


@mcp.tool
def flatten(category: Category) -> list[str]:
    """Name a category and all those below it."""
    return [category.name, *(name for child in category.children for name in flatten(child))]


@mcp.tool
def divide(a: float, b: float = 1) -> float:
    """Divide one number by another."""
    return a / b


@mcp.tool
def refuse() -> None:
    """Fail with a message for the model."""
    raise ToolError("The shop is closed.")


@mcp.tool
def chatter(text: str) -> str:
    """Print the text, as a forgotten debugging line would, and return it."""
    print(text, flush=True)
    return text


@mcp.tool
async def pack(ctx: Context) -> str:
    """Pack an order, with progress and a log."""
    for step in (1, 2):
        await ctx.report_progress(step, 2, f"Box {step}")
        await ctx.warning(f"Packed {step}", extra={"box": step})
    # The SDK's client drops a report that arrives together with the result.
    await asyncio.sleep(0.3)
    return "Packed"


@mcp.tool
def photo() -> Image:
    """Show the shop."""
    return Image(data=b"not quite a picture", format="png")


@mcp.tool
async def ask(ctx: Context) -> str:
    """Ask for a name, in the way that only 2025 has."""
    answer = await ctx.elicit("Who is it for?", response_type=Name)
    return answer.data.name


@mcp.tool
def ask_again(ctx: Context) -> str | InputRequiredResult:
    """Ask for a name, in the way that only 2026 has."""
    if ctx.input_responses:
        return ctx.input_responses["who"].content["name"]
    form = ElicitRequestFormParams(message="Who is it for?", requested_schema=Name.model_json_schema())
    return InputRequiredResult(input_requests={"who": ElicitRequest(params=form)})


@mcp.prompt
def thank(name: str, tone: str = "warm") -> str:
    """Thank a customer."""
    return f"Write a {tone} note to {name}."


@mcp.resource("shop://hours")
def hours() -> str:
    """When the shop is open."""
    return "9–17"


@mcp.resource("shop://orders/{number}{?unit}", mime_type="text/plain")
def one_order(number: int, unit: str = "kg") -> str:
    """One order's weight."""
    return f"{number} {unit}"


print("A banner, which is not JSON", flush=True)
if len(sys.argv) > 1:
    mcp.run("http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    mcp.run()
