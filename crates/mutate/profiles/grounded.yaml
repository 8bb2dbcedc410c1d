# yaml-language-server: $schema=../../../schemas/profile.schema.json
# `captured`, with two rules that read the prose against the authoritative state. The cases are the same.
version: 1
name: grounded
extends: captured

rules:
  quantities:
    prose_quantities:
      scopes: [body, label.0, label.1, outcome.0, outcome.1]
      # Every numeric field of the state is found under its own name. These are other names.
      names:
        credits:
          [crédito, balance, saldo, funds, fondos, coins, monedas, game units, store units,
           unidades de juego, unidades de la tienda, unidades de tienda, acreditar]
  statuses:
    prose_status:
      scopes: [label.0, label.1, outcome.0, outcome.1]
      field: status
      branches: $.options[*].after
      # A status is found by the words of its own name. These are other ways to say each word.
      glossary:
        at: [in, inside, back to, reach, arrive, return, en, llegar, regresar, volver, vuelve, vuelta]
        approved: [aprobado, granted, concedido]
        booked: [reserved, reservation, reservado, reserva]
        cancelled: [canceled, cancelado, anulado]
        closed: [cerrado]
        completed: [finished, completado, terminado, finalizado]
        delivered: [entregado]
        ferry: [boat, transbordador, ferri, barca, barco]
        inn: [tavern, posada, taberna, mesón]
        open: [abierto]
        order: [pedido]
        paid: [pagado]
        payment: [pago]
        pending: [awaiting, in progress, underway, being processed, on its way, on the way, queued,
                  pendiente, en espera, a la espera, en trámite, en curso, en proceso, en camino]
        refund: [reimbursement, reembolso, reintegro, devolución]
        rejected: [rechazado, denied, denegado]
        replacement: [reemplazo, remplazo, sustitución, sustituto, repuesto, recambio]
        shipped: [dispatched, enviado, despachado]

targets:
  prose_wrong_credits: quantities/PROSE_QUANTITY_MISMATCH/outcome.0
  prose_wrong_status: statuses/PROSE_STATUS_MISMATCH/outcome.0
