openapi: 3.1.0
info: { title: Shipping, version: 1.0.0 }
paths:
  /parcels/{order}:
    get:
      operationId: getParcel
      summary: Find out where an order's parcel is.
      parameters:
        - name: order
          in: path
          required: true
          description: The order's number, e.g. 2.
          schema: { type: integer, minimum: 1 }
      responses:
        "200":
          description: The parcel.
          content:
            application/json:
              schema:
                type: object
                properties:
                  order: { type: integer }
                  status: { type: string }
                  depot: { type: string }
        "404":
          description: The order has no parcel.
